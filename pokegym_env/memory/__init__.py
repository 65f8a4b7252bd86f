"""Judge a game from its memory: find values by byte signature, and test success conditions on them."""
