"""Every seed of a run, from its one root."""

import hashlib
import json


def derive_seed(root: int, task: str, trial: int, purpose: str, episode: int) -> int:
    key = json.dumps([root, task, trial, purpose, episode])
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])
