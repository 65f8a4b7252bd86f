"""Board games in the lab: scoring games, whether played here or elsewhere, and reading learning from them."""
