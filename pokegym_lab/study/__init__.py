"""People playing the board games in a browser."""
