"""An environment and a board game, each with its family."""
