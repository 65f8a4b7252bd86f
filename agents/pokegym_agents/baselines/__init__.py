"""The agents that others are compared with."""
