"""Offline training: G-EvoMAC's warm-up, and the pilot's, whose labels come from the game's state."""
