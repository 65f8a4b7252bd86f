"""The files of a run. Each is written so that the run can be killed at any moment."""
