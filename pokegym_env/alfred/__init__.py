"""ALFRED (Shridhar et al., 2020) on AI2-THOR. Experimental: it has not been run against the simulator."""

from pokegym_env.alfred.house import summarise

__all__ = ["summarise"]
