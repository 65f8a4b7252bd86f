"""The records and folders of runs and studies. Each file is written so that a kill loses nothing."""
