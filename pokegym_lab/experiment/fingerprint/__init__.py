"""What an agent really runs, as digests by name, so that results stay with the code that made them."""
