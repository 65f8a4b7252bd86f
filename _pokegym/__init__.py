"""Plumbing that the four packages share. Nothing here is public."""
