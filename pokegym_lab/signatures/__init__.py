"""From a game in a window to a working task: what `pokegym signature` does."""
