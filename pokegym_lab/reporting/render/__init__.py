"""Drawing a `Table` or a `Chart`, whatever it holds."""
