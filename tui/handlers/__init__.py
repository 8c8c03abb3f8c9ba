"""What each action does. A method named after an action's id carries it out."""
