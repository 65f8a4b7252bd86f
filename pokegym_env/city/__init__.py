"""The built-in game: an original third-person 3D city that needs no display, GPU or download."""
