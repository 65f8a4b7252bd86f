"""Playing an experiment: its trials, its workers, its model calls and its cap."""
