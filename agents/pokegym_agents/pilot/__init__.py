"""The built-in backbone: a small network that plays the city from frames and the instruction alone."""
