"""From an experiment's file or keywords to its agents and its plan of trials."""
