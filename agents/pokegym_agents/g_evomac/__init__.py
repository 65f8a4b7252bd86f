"""G-EvoMAC: an evolver proposes configurations, a predictor rates them, and a selector picks one to play."""
