"""What language agents share: reading an environment, and asking a model for the next action."""
