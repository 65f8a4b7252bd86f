"""Four in a Row: 6 rows, 7 columns, and a perfect solver."""
