"""Tables as people save them, made into plain CSV that a program can compute on."""
