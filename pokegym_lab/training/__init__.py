"""Train the pilot. Its teachers read the game's state, which is why they are here and not with the agents."""
