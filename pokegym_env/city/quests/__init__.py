"""Invent tasks: pick places in a town, cast them, and write directions and dialogue that are true."""
