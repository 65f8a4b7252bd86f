"""Latent tasks, whose variants look alike and differ in one hidden truth."""
