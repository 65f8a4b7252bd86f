"""A software renderer for quads and ellipsoids. It knows nothing of towns or tasks."""
