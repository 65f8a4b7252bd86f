"""The city, and a game in a window that is played through it."""
