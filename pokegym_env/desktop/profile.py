"""The profile: how to start, steer and read one game."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from _pokegym.validation import StrictModel
from pokegym_env.commands import ACTION_NAMES
from pokegym_env.errors import ProfileError
from pokegym_env.memory.signature import Signature
from pokegym_env.memory.values import Value, ValueType
from pokegym_env.move_stats import INEFFECTIVE_BELOW
from pokegym_env.record_file import RecordFile

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("profiles").glob("*.toml"))}
NAMED_KEYS = (
    *("up", "down", "left", "right", "space", "enter", "esc", "tab", "backspace", "pause"),
    *("shift", "shift_r", "ctrl", "ctrl_r", "alt", "home", "end", "page_up", "page_down", "insert", "delete"),
    *(f"f{number}" for number in range(1, 13)),
)


def _checked_key(name: str) -> str:
    if name not in NAMED_KEYS and not re.fullmatch(r"[a-z0-9,./;'\[\]=`\\-]", name):
        raise ValueError(
            f"{name!r:.40} is no key. Give an unshifted character, or one of {', '.join(NAMED_KEYS)}"
        )
    return name


def _checked_regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"this is no regular expression: {error}") from None
    return text


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


_Key = Annotated[str, BeforeValidator(lambda name: str(name).lower()), AfterValidator(_checked_key)]
_Pixels = Annotated[int, Field(ge=0)]


class Press(StrictModel):
    """Hold a key, or several together, and then wait. With no key it only waits. Times are in seconds."""

    key: Annotated[tuple[_Key, ...], BeforeValidator(_listed)] = ()
    hold: float = Field(default=0.1, gt=0, le=10)
    wait: float = Field(default=0.1, ge=0, le=600)
    times: int = Field(default=1, ge=1, le=100)


class WindowRule(StrictModel):
    """The profile's [window] table: how to find the game's window, crop it and wait for it."""

    title: Annotated[str, AfterValidator(_checked_regex)] = ""
    """A regular expression that is searched for in the titles of the game's own windows."""
    crop: tuple[_Pixels, _Pixels, _Pixels, _Pixels] = (0, 0, 0, 0)
    """The pixels to cut from the left, top, right and bottom."""
    timeout: float = Field(default=60, gt=0, le=3600)
    """The seconds to wait for the window to open, and for the signatures to appear."""
    patience: float = Field(default=10, ge=0, le=3600)
    """The seconds to wait for the focus to come back, and for a black screen to end."""


class Camera(StrictModel):
    """The presses that turn the camera a quarter turn each way. Each must undo the other."""

    left: Press
    right: Press


class Place(StrictModel):
    offset: int = Field(ge=-(1 << 24), le=1 << 24)
    type: ValueType
    bit: int | None = Field(default=None, ge=0, le=63)

    @model_validator(mode="after")
    def _check_bit(self) -> Self:
        if self.bit is not None and self.type.startswith("f"):
            raise ValueError(f"only an integer has bits, and {self.type} is none")
        if self.bit is not None and self.bit >= (bits := int(self.type[1:])):
            raise ValueError(f"the bits of {self.type} are 0 to {bits - 1}. Lower the bit, or widen the type")
        return self


class Block(StrictModel):
    """One of the profile's [[signatures]]: a byte pattern, and the values at offsets from it."""

    pattern: Annotated[str, Field(max_length=20_000), AfterValidator(lambda text: str(Signature.parse(text)))]
    values: dict[str, Place]


class Profile(StrictModel):
    """The description of one desktop game: its command, saves, keys, window and signatures."""

    format: Literal[1] = 1
    command: tuple[str, ...] = Field(min_length=1)
    with_save: tuple[str, ...] = ()
    """More arguments, for a task that has a save."""
    environment: dict[str, str] = Field(default_factory=dict)
    files: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str] = Field(default_factory=dict)
    """Written into the scratch folder, in which the game starts."""
    saves: str = "{scratch}/saves"
    rules: str = ""
    ineffective_below: float = Field(default=INEFFECTIVE_BELOW, gt=0)
    startup: tuple[Press, ...] = ()
    pause: Press | None = None
    """Pauses the game, and resumes it."""
    window: WindowRule = WindowRule()
    keys: dict[str, Press]
    camera: Camera
    signatures: tuple[Block, ...] = ()

    _path: Path = PrivateAttr()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if set(self.keys) != set(ACTION_NAMES):
            odd = sorted(set(self.keys) ^ set(ACTION_NAMES))[0]
            raise ValueError(f"keys must have exactly {', '.join(ACTION_NAMES)}. Check {odd!r:.40}")
        names = [name for block in self.signatures for name in block.values]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two signatures have a value called {repeated[0]!r:.40}. Keep one")
        return self

    @property
    def path(self) -> Path:
        return self._path

    @property
    def values(self) -> dict[str, Value]:
        return {
            name: Value(Signature.parse(block.pattern), place.offset, place.type, place.bit)
            for block in self.signatures
            for name, place in block.values.items()
        }

    @property
    def own_saves(self) -> Path | None:
        """The folder of the user's saves, unless the game is made to save in the scratch folder."""
        if self.saves.startswith("{scratch}"):
            return None
        here = self.path.parent
        return (here / Path(self.saves.replace("{here}", str(here))).expanduser()).resolve()

    @property
    def plays_the_city(self) -> bool:
        return any("{task}" in word for word in self.command)


def load_profile(name: str | Path) -> Profile:
    """Return the built-in profile of this name, or the one in this TOML file."""
    path = BUILT_IN.get(str(name)) or Path(name).expanduser().absolute()
    if path.suffix.lower() != ".toml":
        raise ProfileError(
            f"Unknown profile {str(name)!r:.80}. Name one of {', '.join(BUILT_IN)}, or a .toml file."
        )
    file = RecordFile(
        path, "profile", ProfileError, "`pokegym signature new` writes a valid one to compare with."
    )
    profile = file.check(file.parse(), Profile)
    profile._path = path
    return profile
