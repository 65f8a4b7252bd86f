"""What G-EvoMAC evolves: a visual pipeline, a strategy and macros, and the wrappers that apply them."""
