"""Procedural generation of city tasks. `generator.py` is the entry point, and `stories.py` has the kinds."""
