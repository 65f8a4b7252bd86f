"""Everything about G-EvoMAC that can be set, which covers each ablation of the paper."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FilePath, model_validator

from pokegym_agents.errors import UserSettings
from pokegym_agents.g_evomac.history import ScoreName

Selector = Literal["dropout", "explore", "exploit", "thompson", "ensemble", "linucb", "random"]
Network = Literal["gnn", "mlp"]

_File = Annotated[FilePath, BeforeValidator(lambda given: os.path.expanduser(str(given)))]  # noqa: PTH111

_PAPER = {
    "encoder": "google/siglip2-base-patch16-naflex",
    "score": "paper",
    "findings": False,
    "ranking": False,
}
_OF_THE_NETWORK = {
    *("encoder", "key_frame", "checkpoint", "ranking", "learning_rate", "batch", "patience"),
    *("selector", "passes", "exploration"),
}


class Settings(UserSettings):
    """The keywords of `GEvoMAC`, each of which docs/g-evomac.md explains."""

    preset: Literal["paper"] | None = None
    modalities: Literal["VLA", "VL", "VA", "LA", "V", "L", "A"] | None = None
    """What may evolve. By default, all that the environment allows."""
    candidates: int = Field(default=3, ge=1, le=32)
    summaries: int = Field(default=4, ge=1, le=32)
    attempts: int = Field(default=3, ge=1, le=10)
    frames: bool = True
    """False for a model that reads no images."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    score: ScoreName = "ground"
    findings: bool = True
    """Whether the search writes what the verdicts have shown into the strategy of every candidate."""

    predictor: Network | Literal["judge", "none"] = "none"
    """It is `gnn` if any of the settings below is given, since they would otherwise do nothing."""
    encoder: str = "google/siglip2-base-patch16-224"
    key_frame: _File | None = None
    checkpoint: _File | None = None
    ranking: bool = True
    """Whether the network reads the instruction, and is fitted to the differences within a task."""
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    batch: int = Field(default=4, ge=1)
    patience: int = Field(default=50, ge=1)

    selector: Selector = "dropout"
    passes: int = Field(default=10, ge=2, le=1000)
    """Forward passes with dropout, or members of an ensemble."""
    exploration: float = Field(default=1, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = _PAPER | given if given.get("preset") == "paper" else given
        return {"predictor": "gnn"} | given if given.keys() & _OF_THE_NETWORK else given

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> Self:
        if self.predictor in ("judge", "none") and self.selector != "dropout":
            raise ValueError(f"selector={self.selector} needs predictor=gnn or mlp. Leave one of them out.")
        if self.checkpoint and not self.uses_network:
            raise ValueError("A checkpoint is of no use without a network to consult. Leave it out.")
        return self

    @property
    def uses_network(self) -> bool:
        return self.predictor in ("gnn", "mlp") and self.selector != "random"
