"""The checks of `pokegym doctor`."""

import importlib.metadata
import os
import textwrap
import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from packaging.requirements import Requirement

from pokegym_agents import Actor, Context, Model, ModelError, SetupError
from pokegym_agents.models.loading import load_backend
from pokegym_agents.models.spec import KEY_VARIABLES, ModelSpec
from pokegym_lab.api import check_agent
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.gateway import GREETING
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.text import WIDTH, format_usage

_DISTRIBUTION = "pokegym-env"
_BUNDLES = ("all", "test", "dev")
_VERDICT_WIDTH = 6


class Finding(NamedTuple):
    verdict: Literal["ok", "-", "note", "FAIL"]
    text: str

    def __str__(self) -> str:
        first, rest = self.verdict.ljust(_VERDICT_WIDTH), " " * _VERDICT_WIDTH
        return textwrap.fill(
            self.text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )


def extras() -> Iterator[Finding]:
    """Check the extras. A missing one is no fault, since nobody needs them all, but a wrong version is."""
    metadata = importlib.metadata.metadata(_DISTRIBUTION)
    requirements = list(map(Requirement, metadata.get_all("Requires-Dist", [])))
    for extra in (name for name in metadata.get_all("Provides-Extra", []) if name not in _BUNDLES):
        needed = {
            each: _version(each.name)
            for each in requirements
            if each.marker and each.marker.evaluate({"extra": extra})
        }
        remedy = f"pip install '{_DISTRIBUTION}[{extra}]'"
        if not all(needed.values()):
            yield Finding("-", f"The {extra} extra is not installed: {remedy}")
        elif wrong := [
            each for each, found in needed.items() if not each.specifier.contains(found, prereleases=True)
        ]:
            wanted = f"{wrong[0].name}{wrong[0].specifier}"
            yield Finding("FAIL", f"The {extra} extra needs {wanted}, not {needed[wrong[0]]}: {remedy}")
        else:
            yield Finding("ok", f"The {extra} extra is installed.")


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


def api_keys() -> Iterator[Finding]:
    for variable in KEY_VARIABLES.values():
        is_set = bool(os.environ.get(variable, "").strip())
        yield Finding("ok" if is_set else "-", f"{variable} is {'set' if is_set else 'not set'}.")


def models(keys: Mapping[str, Any]) -> Iterator[Finding]:
    """Send each model a greeting, and the backbone a real first turn of the game too."""
    if not keys.keys() & {"model", "base_url", "evolver_model", "evolver_url"}:
        return
    trial = next(Plan.of(Experiment.read(agents=["zero-shot"], **keys)).trials())
    for role, spec in trial.agent.models.items():
        try:
            model = Model(load_backend(spec))
            yield from _greet(model, spec)
            if role == "model":
                yield _play_a_turn(model, spec, trial)
        except (ModelError, SetupError) as error:
            yield Finding("FAIL", str(error))


def _greet(model: Model, spec: ModelSpec) -> Iterator[Finding]:
    start = time.monotonic()
    reply = model.ask(GREETING)
    yield Finding(
        "ok", f"{spec.name} answered in {time.monotonic() - start:.1f} s: {format_usage(reply.usage)}."
    )
    if reply.usage.estimated_calls:
        yield Finding("note", "The server counts no tokens, so tokens and costs will be estimates.")
    if reply.usage.cost_usd is None:
        yield Finding("note", "It has no known price. To cap dollars, set its input_price and output_price.")
    yield from (Finding("note", warning) for warning in reply.warnings)


def _play_a_turn(model: Model, spec: ModelSpec, trial: Trial) -> Finding:
    model.take_usage()
    with trial.make_env() as env:
        context = Context.for_env(env, seed=0, model=model)
        try:
            actor = Actor(context, attempts=1)
        except SetupError as error:
            return Finding("note", f"No turn of {trial.env.id} was tried. {error}")
        actor.act(*env.reset(seed=0))
    _, invalid, _ = context.log.collect()
    taken = f"{spec.name} took a turn of {trial.env.id} ({format_usage(model.usage['actor'])})"
    if invalid:
        return Finding("note", f"{taken}, but its reply could not be played. {invalid[0].reason}")
    return Finding("ok", f"{taken}.")


def agent(name: str, keys: Mapping[str, Any]) -> Iterator[Finding]:
    try:
        check_agent(name, **keys)
    except (AssertionError, ModelError, RunStopped) as error:
        yield Finding("FAIL", f"{name}: {error}")
    else:
        yield Finding("ok", f"{name} loses nothing when it is saved and loaded.")
