"""The loop of G-EvoMAC."""

from functools import partial
from pathlib import Path
from typing import Any

from pokegym_agents.agent import Agent, Context, Env, Info
from pokegym_agents.backbone import make_policy
from pokegym_agents.configuration.value import Configuration
from pokegym_agents.configuration.vision import enhance, with_frames
from pokegym_agents.episode import Episode
from pokegym_agents.frames import find_views
from pokegym_agents.g_evomac import parts
from pokegym_agents.g_evomac.history import CONFIGURATION, HISTORY, KEY_FRAME, Candidate, History, Rollout
from pokegym_agents.g_evomac.key_frame import encode_frame, load_frame, most_typical
from pokegym_agents.g_evomac.scores import score_episode
from pokegym_agents.g_evomac.selector import select
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.g_evomac.watcher import Watcher


class GEvoMAC(Agent):
    """Evolves how its backbone sees, what it is told and what it can do.

    Its keywords are those of `Settings`.
    """

    evolves_configuration = True

    def __init__(self, context: Context, **settings: Any) -> None:
        self._settings = Settings.checked(settings)
        context = parts.as_played(context, self._settings)
        self.begin(context)  # So that a missing model or an unreadable game is refused now.
        self._views = find_views(context.observation_space)
        self._modalities = parts.choose_modalities(context, self._settings)
        self._evolver = parts.make_evolver(context, self._settings, self._modalities)
        self._predictor = parts.make_predictor(context, self._settings)
        self._bank: list[bytes] = []  # Encoded once, or each save and load would blur it further.
        self._key_frame = load_frame(path, self._views) if (path := self._settings.key_frame) else {}
        self.history = History(score=self._settings.score, views=self._views)

    @property
    def configuration(self) -> Configuration:
        """The best so far, which an evaluation episode is played under."""
        return self.history.best()

    def wrap(self, env: Env) -> Env:
        env = with_frames(env) if self._settings.frames else env
        if self.context.phase == "eval":
            return self.configuration.wrap(env)
        # A round starts here and not in `learn`, so that none is paid for after the last episode.
        if not self.history.waiting:
            candidates = self._evolver.propose(self.history.rollouts, partial(self._check, env))
            self.history.rounds.append(self._choose(candidates or [self.configuration]))
        self._watcher = Watcher(env)
        return self.history.waiting[0].wrap(self._watcher)

    def begin(self, context: Context) -> None:
        self._policy = make_policy(context, self._settings.temperature)

    def act(self, observation: Any, info: Info) -> Any:
        return self._policy.act(observation, info)

    def learn(self, episode: Episode) -> None:
        played, bank = self.history.waiting[0], self._watcher.bank
        if not self.history.rollouts:
            self._bank = [encode_frame(frame, "jpeg") for frame in bank]
            self._key_frame = self._key_frame or most_typical(bank)
        frames = [enhance(played.vision, frame) for frame in bank]
        rollout = Rollout(
            configuration=played,
            round=len(self.history.rounds) - 1,
            instruction=self.context.instruction,
            success=episode.success,
            scores=score_episode(episode, self._watcher.new_sights),
            summary=self._evolver.summarise(episode, frames, self.context),
        )
        change = self.configuration.diff(played) or "Nothing was changed."
        self.context.note("\n".join(filter(None, [change, str(rollout.summary or "")])))
        self.history.rollouts.append(rollout)

    def save(self, folder: Path) -> None:
        (folder / HISTORY).write_text(self.history.model_dump_json(indent=1) + "\n", encoding="utf-8")
        self.configuration.save(folder / CONFIGURATION)
        if self._key_frame:
            (folder / KEY_FRAME).write_bytes(encode_frame(self._key_frame, "png"))
        for number, frame in enumerate(self._bank):
            (folder / "bank").mkdir(exist_ok=True)
            (folder / "bank" / f"{number}.jpg").write_bytes(frame)
        if isinstance(self._predictor, parts.Trained):
            self._predictor.save(folder)

    def load(self, folder: Path) -> None:
        self.history = History.load(folder / HISTORY)
        self.history.score = self._settings.score
        if (folder / KEY_FRAME).exists():
            self._key_frame = load_frame(folder / KEY_FRAME, self._views)
        self._bank = [path.read_bytes() for path in sorted(folder.glob("bank/*.jpg"))]
        if isinstance(self._predictor, parts.Trained):
            self._predictor.load(folder)

    def _check(self, env: Env, candidate: Configuration) -> None:
        parts.check_modalities(candidate, self._modalities, self.context)
        make_policy(self.context.within(candidate.wrap(env)))

    def _choose(self, configurations: list[Configuration]) -> list[Candidate]:
        settings, rng = self._settings, self.context.rng
        is_first_contest = all(len(rivals) == 1 for rivals in self.history.rounds)
        is_warm_up = settings.uses_network and not settings.checkpoint and is_first_contest
        if settings.predictor == "none" or is_warm_up or len(configurations) == 1:
            return [Candidate(configuration=each) for each in configurations]
        if self._predictor is None:
            choice = int(rng.integers(len(configurations)))
            return [
                Candidate(configuration=each, chosen=n == choice) for n, each in enumerate(configurations)
            ]
        forecast = self._predictor.forecast(configurations, self.history.rollouts, self._key_frame)
        if isinstance(self._predictor, parts.Trained):
            self.history.attention = self._predictor.attention
        choice = select(forecast, settings.selector, settings.exploration, rng)
        return [
            Candidate(configuration=each, mean=mean, spread=spread, chosen=number == choice)
            for number, (each, mean, spread) in enumerate(zip(configurations, *forecast, strict=True))
        ]
