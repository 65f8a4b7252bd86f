"""The built-in game: a third-person 3D city that needs no display or GPU, and knows nothing of tasks."""
