"""Othello on a board of 6 by 6."""
