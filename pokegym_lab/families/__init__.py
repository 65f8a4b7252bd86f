"""All that the lab knows about each kind of environment, behind the one interface of `Family`."""

from pokegym_lab.families.base import Family, Sizes, Task, Tracer
from pokegym_lab.families.metric import SCORE, SUCCESS, Metric

__all__ = ["SCORE", "SUCCESS", "Family", "Metric", "Sizes", "Task", "Tracer"]
