"""Gymnasium wrappers that adapt the city to reinforcement learning. Those in `vector` are for a batch."""

from pokegym_env.wrappers import vector
from pokegym_env.wrappers.single import InstructionVector, Odometer, OneCommand, ProgressReward

__all__ = ["InstructionVector", "Odometer", "OneCommand", "ProgressReward", "vector"]
