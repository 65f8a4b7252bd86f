"""From a text map to streets and rooms that can be walked and drawn."""
