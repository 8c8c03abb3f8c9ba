"""`kind = "nested"`: a coordinator holds inner chats, and puts their findings together."""
