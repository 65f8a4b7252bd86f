"""The board games: what they all share, and what each of the three built-in ones adds."""

from pokegym_lab.families.boards.base import BoardGame

__all__ = ["BoardGame"]
