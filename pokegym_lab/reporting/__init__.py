"""Showing results: as text, CSV files, figures, tables for a paper, and a page."""
