"""Serving one trial to a player in another program, over the Model Context Protocol."""
