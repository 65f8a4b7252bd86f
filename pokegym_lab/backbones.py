"""The models of one trial."""

from pokegym_agents import Context, Model, ModelError
from pokegym_agents.agent import Env
from pokegym_agents.models import Backend, Reply, Request, Usage, load_backend
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_lab.experiment import Trial


class _OutageLatch:
    """A back end that stays failed once it has failed, so that no `except` in an agent hides an outage."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.outage: ModelError | None = None

    def complete(self, request: Request) -> Reply:
        if self.outage:
            raise self.outage
        try:
            return self._backend.complete(request)
        except ModelError as error:
            self.outage = error
            raise


class Backbones:
    """The actor, which is a language model or the pilot, and the evolver if it is another model."""

    def __init__(self, trial: Trial) -> None:
        experiment, self._trial = trial.experiment, trial
        self._pilot = PilotWeights.named(experiment.model)
        named = {
            "model": (None if self._pilot else experiment.model, experiment.base_url),
            "evolver_model": (experiment.evolver_model, experiment.evolver_url),
        }
        self._latches = {
            key: _OutageLatch(load_backend(name, url)) for key, (name, url) in named.items() if name
        }
        self._models = {key: Model(latch, seed=trial.seed(key)) for key, latch in self._latches.items()}

    def context(self, env: Env) -> Context:
        return Context.for_env(env, seed=self._trial.seed("agent"), pilot=self._pilot, **self._models)

    @property
    def outage(self) -> ModelError | None:
        return next((latch.outage for latch in self._latches.values() if latch.outage), None)

    @property
    def pilot_used(self) -> str:
        """The digest of the pilot's weights, if it played."""
        return self._pilot.digest() if self._pilot and self._pilot.used else ""

    def take_usage(self) -> dict[str, Usage]:
        usage: dict[str, Usage] = {}
        for model in self._models.values():
            for role, spent in model.take_usage().items():
                usage[role] = usage.get(role, Usage()) + spent
        return usage
