"""The sections that agents add to the report, about what they saved."""

import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pydantic

from pokegym_agents.registry import BUILT_IN_REPORTS
from pokegym_agents.report import SavedTrial, Section
from pokegym_lab.storage.files import read_json, write_whole
from pokegym_lab.storage.run_folder import file_name


class _Stored(pydantic.BaseModel, ser_json_inf_nan="constants", defer_build=True):
    section: Section


def store_section(path: Path, section: Section | None) -> None:
    """Write what `Agent.report` returned, once it is known to read back."""
    if section:
        stored = _Stored(section=section)
        text = stored.model_dump_json(warnings=False, fallback=lambda array: array.tolist())
        _Stored.model_validate_json(text)
        write_whole(path, text)


def read_section(path: Path, agent: str, first_trial: int) -> Section:
    """Read a stored section, for a run whose trials are numbered from `first_trial` in the results."""
    section = read_json(path, _Stored, "Delete it, or repeat the command that played the run.").section
    return replace(
        section,
        panels=[
            replace(each, trial=replace(each.trial, number=each.trial.number + first_trial))
            for each in section.panels
        ],
        figures=[each._replace(name=file_name(f"{agent}-{each.name}")) for each in section.figures],
    )


def built_in_sections(trials: Sequence[SavedTrial]) -> Iterator[Section]:
    return filter(None, (pkgutil.resolve_name(report)(trials) for report in BUILT_IN_REPORTS if trials))
