"""What a run shows, worked out from its files alone."""
