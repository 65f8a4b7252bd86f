"""Experiments: playing trials, storing them, and saying what they show."""
