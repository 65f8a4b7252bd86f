"""The evolver that needs no language model. It goes with the pilot."""
