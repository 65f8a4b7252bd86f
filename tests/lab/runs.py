"""What the tests of runs play with, and how they compare the results."""

import hashlib
import json
from pathlib import Path

SMALL = "--resolution 64x36 --quality fast"
LEARNERS = Path(__file__).with_name("learners.py")


def reply_by_digest(request):
    """A deterministic model that any change in its prompt shows up in. It can also be an evolver."""
    digest = hashlib.sha256(json.dumps(request["messages"]).encode()).hexdigest()
    if "Propose a configuration" in str(request):
        return json.dumps({"strategy": digest})
    actions = [("MoveForward", "RotateLeft", "RotateRight")[int(digest, 16) % 3]]
    summary = {"phases": [digest], "errors": [], "deadlocks": [], "visual_bottlenecks": []}
    return json.dumps({"reasoning": digest, "actions": actions, **summary})


def reply_limit(request):
    return request.get("max_completion_tokens") or request.get("max_tokens")


def results_in(out):
    """All that a run has found and learned, byte for byte."""
    patterns = "*.csv", "trials/**/*.jsonl", "trials/**/trial.json", "trials/**/checkpoint*/**/*.*"
    return {path.relative_to(out): path.read_bytes() for each in patterns for path in Path(out).glob(each)}


def curves_in(folder):
    """The points that TensorBoard reads in a folder, by curve and step."""
    from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

    curves = {}
    for file in sorted(Path(folder).glob("events.*")):
        for event in EventFileLoader(str(file)).Load():
            for value in event.summary.value:
                curves.setdefault(value.tag, {})[event.step] = value.tensor.float_val[0]
    return curves
