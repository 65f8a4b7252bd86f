"""Beginning a study, or taking one up again."""

import importlib.metadata
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from game_envs.catalog import GAMES, game_class, plain_id
from pokegym_agents import SetupError
from pokegym_lab.stored.run_folder import differences
from pokegym_lab.study.folder import FORMAT_VERSION, StudyFolder, StudyRecord

_MAX_CONSENT = 100_000


def read_consent(path: Path) -> str:
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_CONSENT + 1)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Give --consent a text file.") from error
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 text. Save it again as plain text, in UTF-8.") from error
    if len(text) > _MAX_CONSENT:
        raise SetupError(f"{path} is over {_MAX_CONSENT:,} characters long. Is it the right file?")
    if not text.strip():
        raise SetupError(f"{path} is empty. Write what participants are to agree to.")
    return "\n".join(map(str.rstrip, text.strip().splitlines()))


def settle_study(folder: StudyFolder, given: Mapping[str, Any]) -> StudyRecord:
    """Return the study with the settings that are `given`, and those that the folder holds for the rest."""
    old = folder.read() if folder.exists() else _blank(folder, given)
    study = _checked(old.model_copy(update=given))
    changes = differences(*(each.model_dump(exclude={"limit", "label"}) for each in (old, study)))
    if changes and folder.participants():
        diff = "".join(
            f"  {key}: {'edited' if key == 'consent' else change}\n" for key, change in changes.items()
        )
        raise SetupError(
            f"People have taken part in {folder.path} under other settings:\n{diff}"
            "Leave those options out to carry on, or name a new folder."
        )
    return study


def _blank(folder: StudyFolder, given: Mapping[str, Any]) -> StudyRecord:
    if folder.path.is_file() or any(folder.path.glob("[!.]*")):
        raise SetupError(f"{folder.path} exists and is not a study folder. Give --out a new or empty folder.")
    if "consent" not in given:
        raise SetupError("A new study needs --consent FILE: the text that participants are to agree to.")
    return StudyRecord(
        format_version=FORMAT_VERSION,
        id=secrets.token_hex(4),
        version=importlib.metadata.version("pokegym-env"),
        consent=given["consent"],
        envs=list(GAMES),
    )


def _checked(study: StudyRecord) -> StudyRecord:
    for name in ("question", "label"):
        if not getattr(study, name).strip():
            raise SetupError(f"--{name} is empty. Give it some text, or leave it out.")
    try:
        envs = list(dict.fromkeys(map(plain_id, study.envs)))
    except ValueError as error:
        raise SetupError(str(error)) from None
    for env in envs:
        try:
            game_class(env).of(study.options)
        except ValueError as error:
            narrow = " Or name only the games that it is for, with --env." if len(envs) > 1 else ""
            raise SetupError(f"{env}: {error}{narrow}") from None
    return study.model_copy(update={"envs": envs})
