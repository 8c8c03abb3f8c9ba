"""`kind = "state_machine"`: an agent whose behaviour is a file of states and transitions."""
