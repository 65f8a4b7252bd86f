"""Board games that were recorded elsewhere, for `pokegym analyze`."""
