"""report.html, and the tables, figures and films that go with it."""
