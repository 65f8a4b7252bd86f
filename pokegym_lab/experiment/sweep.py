"""Expanding an experiment's agents and their sweeps into resolved agents."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pokegym_agents import SetupError
from pokegym_agents.models.spec import ModelSpec, without_keys
from pokegym_lab.experiment.agent import ResolvedAgent, texts_in
from pokegym_lab.experiment.fingerprint.agents import fingerprint_of
from pokegym_lab.experiment.fingerprint.imports import Sources
from pokegym_lab.experiment.schema import AgentSpec, Experiment, Sweep, read_name
from pokegym_lab.storage.settings import without_idle_switches

_MAX_SWEEP = 1000


class _Key(NamedTuple):
    """Something that an agent can set: `model`, or one of its `settings` or `env_options`."""

    table: str
    name: str


def resolve_agents(experiment: Experiment) -> list[ResolvedAgent]:
    agents = [agent for spec in experiment.agents for agent in _variants(spec, experiment)]
    agents = _with_controls(agents) if experiment.controls else agents
    roles = {role for agent in agents for role in agent.models}
    if experiment.base_url and "model" not in roles:
        raise SetupError("--base-url needs the name of the model to ask for. Add --model openai:NAME.")
    if experiment.evolver_url and "evolver_model" not in roles:
        raise SetupError("--evolver-url needs the name of a model. Add --evolver-model openai:NAME.")
    stored = str([experiment.env_options, *((each.label, each.identity) for each in agents)])
    if without_keys(stored, *models_of(agents)) != stored:
        raise SetupError("A setting holds an API key, and settings are stored. Read it from the environment.")
    _refuse_module_clashes(agents)
    return agents


def _with_controls(agents: Sequence[ResolvedAgent]) -> list[ResolvedAgent]:
    """Follow each learner with those of its two controls that are not named already, under any label."""

    def meaning(agent: ResolvedAgent) -> object:
        return without_idle_switches(agent.identity), agent.code, agent.env_options

    named, found = list(map(meaning, agents)), []
    for agent in agents:
        twins = [twin for twin in agent.controls() if meaning(twin) not in named]
        named += map(meaning, twins)
        found += [agent, *twins]
    return found


def _refuse_module_clashes(agents: Sequence[ResolvedAgent]) -> None:
    """Refuse two modules of one name. A process holds only one, so an agent would run another's code."""
    files: Sources = {}
    for name, path in (item for agent in agents for item in agent.fingerprint.modules.items()):
        if files.setdefault(name, path) != path:
            raise SetupError(
                f"Two agents import different modules called {name}: {files[name]} and {path}. Rename one, "
                "or play them in two runs and give both to `pokegym report`."
            )


def _variants(spec: AgentSpec, experiment: Experiment) -> Iterator[ResolvedAgent]:
    texts = list(texts_in([spec.settings, spec.sweep.settings, experiment.sweep.settings]))
    fingerprint = fingerprint_of(spec.name, [read_name(wrapper)[0] for wrapper in spec.wrappers], texts)
    axes = _keys_of(experiment.sweep) | _keys_of(spec.sweep)
    if (count := math.prod(map(len, axes.values()))) > _MAX_SWEEP:
        raise SetupError(f"A sweep comes to {count:,} agents, and the limit is {_MAX_SWEEP:,}. Narrow it.")
    fixed = {key: value for key, value in _keys_of(spec).items() if key not in axes}
    name = spec.name if isinstance(spec.name, str) else spec.name.__name__
    stem = spec.label or name + _format_keys(fixed)
    for values in itertools.product(*axes.values()):
        swept = dict(zip(axes, values, strict=True))
        chosen = fixed | swept
        model = _served_at(chosen.get(_Key("", "model"), experiment.model), experiment.base_url)
        evolver = _served_at(
            chosen.get(_Key("", "evolver_model"), experiment.evolver_model), experiment.evolver_url
        )
        if isinstance(evolver, str):
            raise SetupError("The pilot cannot be the evolver. Name a language model, or leave it out.")
        settings, env_options = (
            {key.name: value for key, value in chosen.items() if key.table == table}
            for table in ("settings", "env_options")
        )
        label = stem + _format_keys(swept)
        yield ResolvedAgent(
            label, spec.name, settings, model, evolver, env_options, spec.wrappers, fingerprint
        )


def _keys_of(given: AgentSpec | Sweep) -> dict[_Key, Any]:
    return {
        **{_Key("settings", name): value for name, value in given.settings.items()},
        **{_Key("", name): value for name in ("model", "evolver_model") if (value := getattr(given, name))},
        **{_Key("env_options", name): value for name, value in given.env_options.items()},
    }


def _served_at(model: Any, url: str | None) -> Any:
    return model.served_at(url) if isinstance(model, ModelSpec) else model


def _format_keys(keys: dict[_Key, Any]) -> str:
    return "".join(f",{key.name}={format_value(value)}" for key, value in keys.items())


def format_value(value: Any) -> str:
    """Write a value as the command line would take it. A model's address is left out."""
    if isinstance(value, ModelSpec):
        settings = {key: each for key, each in value.identity().items() if key not in ("name", "base_url")}
        return value.name + "".join(f",{key}={format_value(each)}" for key, each in settings.items())
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def models_of(agents: Sequence[ResolvedAgent]) -> list[ModelSpec]:
    """Return each different language model that the agents use."""
    return list({spec.model_dump_json(): spec for each in agents for spec in each.models.values()}.values())
