"""`afterstate`: a board-game learner that knows the rules, and learns what positions are worth."""
