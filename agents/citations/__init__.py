"""How an answer cites the user's material, and where its quotes stand in that."""
