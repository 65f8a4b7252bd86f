"""Policies from Stable-Baselines3, as agents. Only `agents.py` can be imported without the rl extra."""
