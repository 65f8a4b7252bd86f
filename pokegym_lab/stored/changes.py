"""How the code and settings of two trials differ."""

import json
from collections.abc import Mapping
from typing import Any

from pokegym_lab.fingerprint.built_in import OF_THE_BACKBONE
from pokegym_lab.stored.migrations import assumed_code
from pokegym_lab.stored.records import SOURCE, TrialRecord

_ABSENT = "(not given)"
_CODE = "agent code, "


def changes(old: TrialRecord, new: TrialRecord) -> dict[str, str]:
    """Describe each difference, under the name of the setting or of the piece of code."""
    found = differences(old.settings, new.settings)
    if old.code is not None and new.code is not None:
        found.pop(SOURCE, None)  # Even a comment changes it.
    before = assumed_code(new.code or {}) if old.code is None else old.code
    after = assumed_code(old.code or {}) if new.code is None else new.code
    return found | {_CODE + name: change for name, change in differences(before, after).items()}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, str]:
    """A setting of None is not one that was left out, whose default may be anything."""

    def show(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    pairs = {key: (old.get(key, _ABSENT), new.get(key, _ABSENT)) for key in {**old, **new}}
    return {key: f"{show(was)} -> {show(now)}" for key, (was, now) in pairs.items() if was != now}


def is_about_backbone(key: str) -> bool:
    """Whether it can matter only to a trial that used its backbone."""
    return key.startswith(("model", "evolver_model")) or key.removeprefix(_CODE).startswith(OF_THE_BACKBONE)
