"""The pilot, which is the built-in backbone: a small network that plays the city from frames and text."""
