"""Voyager (Wang et al., 2023)."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.method import MethodState, RetrievalSettings, bullets
from pokegym_agents.baselines.programs import CodeMethod, Function, Program, code_field, with_skill
from pokegym_agents.baselines.templates import Value
from pokegym_agents.episode import Episode
from pokegym_agents.language.prompter import NOTES_LENGTH
from pokegym_agents.language.structured import StructuredReply, text_field
from pokegym_agents.language.trajectory import outcome
from pokegym_agents.language.wording import explain_score, list_legal
from pokegym_agents.models import Part

_GOALS_SHOWN = 10


class Settings(RetrievalSettings):
    temperature: float | None = Field(default=0, ge=0, le=2)
    goals: Literal["proposed", "task"] = "proposed"
    """Whether the model proposes short goals on the way to the task, or the task is the only goal."""
    tries: int = Field(default=4, ge=1, le=20)
    """How many programs may be written for one goal."""
    k: int = Field(default=5, ge=1, le=50)


class State(MethodState):
    skills: list[Function] = []


class Goal(StructuredReply):
    goal: str = text_field(200)


class Written(StructuredReply):
    plan: str = text_field(300, may_be_empty=True)
    code: str = code_field("def advance():\n    play(legal()[-1])")
    notes: str = text_field(NOTES_LENGTH, may_be_empty=True)


class Critique(StructuredReply):
    critique: str = text_field(400, may_be_empty=True)
    success: bool


class Description(StructuredReply):
    description: str = text_field(300)


@dataclass
class _Attempt:
    skill: Function
    program: Program
    before: list[Part]
    critique: str = ""


class Voyager(CodeMethod):
    """Writes programs for short goals, and keeps as skills those that a critic accepts."""

    name = "voyager"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        self._goal, self._tries = "", 0
        self._running: _Attempt | None = None
        self._rejected: _Attempt | None = None
        self._past_goals: list[str] = []
        self._gained: list[Function] = []
        self.start()

    def act(self, observation: Any, info: Info) -> Any:
        seen = self.adapter.show(observation)
        commands = self._running.program.next_commands(observation, info) if self._running else []
        for _ in range(self.settings.tries):  # A program may fail before its first command.
            if commands:
                break
            self._review(seen)
            if not (attempt := self._write(seen, info)):
                break
            self._running = attempt
            commands = attempt.program.next_commands(observation, info)
        return self.adapter.to_action(commands, info) if commands else self.actor.play(None, info)

    def learn(self, episode: Episode) -> None:
        """Review the last program, which the end of the episode cut short. It may be the one that won."""
        ending = [] if episode.final_observation is None else self.adapter.show(episode.final_observation)
        result = f"{outcome(episode.success, episode.score)}. {explain_score(episode)}".rstrip()
        self._review([*ending, f"\nThe episode has ended: {result}"], "judge")
        self.keep_ending(episode)
        for skill in self._gained:
            self.context.note(f"New skill: {skill.description}\n{skill.code}")
        self.context.note(f"Skills in the library: {len(self.state.skills)}.")

    def _propose_goal(self, seen: list[Part]) -> str:
        if self.settings.goals == "task":
            return self.task
        values: dict[str, Value] = {"observation": seen, "goals": bullets(self._past_goals[-_GOALS_SHOWN:])}
        answer = self.ask("propose_goal", Goal, values, role="actor")
        return answer.goal if answer else self.task

    def _write(self, seen: list[Part], info: Info) -> _Attempt | None:
        def check(answer: Written) -> None:
            if self.parse_skill(answer.code).parameters:
                raise ValueError("The function must take no parameters.")

        self._goal = self._goal or self._propose_goal(seen)
        last = self._rejected
        feedback = f"{last.program.error} {last.critique}" if last else ""
        skills = self.nearest_skills(f"{self._goal} {feedback}".strip(), self.state.skills, self.settings.k)
        values: dict[str, Value] = {
            "observation": seen,
            "legal": list_legal(self.adapter.legal_names(info), self.adapter.names),
            "goal": self._goal,
            "language": self.skill_language(),
            "skills": "\n\n".join(f"# {skill.description}\n{skill.code}" for skill in skills) or "(none)",
            "last_try": self.templates.text("retry", **_report(last), critique=last.critique) if last else "",
        }
        if not (answer := self.ask("write", Written, values, role="actor", check=check)):
            return None
        skill = Function.parse(answer.code)
        self.context.note(f"Goal: {self._goal}\n{answer.plan}\n{skill.code}")
        self.actor.keep_notes(answer.notes)
        program = Program(f"{skill.code}\n{skill.name}()", self.state.skills, self.context)
        return _Attempt(skill, program, seen)

    def _review(self, seen: list[Part], role: Literal["actor", "judge"] = "actor") -> None:
        attempt, self._running = self._running, None
        if attempt is None:
            return
        accepted = self._criticise(attempt, seen, role)
        if accepted and self.is_learning:
            self._store(attempt.skill, role)
        self._tries, self._rejected = self._tries + 1, attempt
        if accepted or self._tries == self.settings.tries:
            self._past_goals.append(f"{self._goal} ({'reached' if accepted else 'given up'})")
            self._goal, self._tries, self._rejected = "", 0, None

    def _criticise(self, attempt: _Attempt, seen: list[Part], role: Literal["actor", "judge"]) -> bool:
        if not attempt.program.played:
            return False
        values = {"goal": self._goal, "before": attempt.before, "after": seen, **_report(attempt)}
        verdict = self.ask("criticise", Critique, values, role=role, temperature=self.settings.temperature)
        attempt.critique = verdict.critique if verdict else ""
        accepted = verdict is not None and verdict.success and not attempt.program.error
        self.context.note(
            f"{attempt.skill.name} was {'accepted' if accepted else 'rejected'}. {attempt.critique}"
        )
        return accepted

    def _store(self, skill: Function, role: Literal["actor", "judge"]) -> None:
        temperature = self.settings.temperature
        answer = self.ask("describe", Description, {"code": skill.code}, role=role, temperature=temperature)
        skill.description = answer.description if answer else self._goal[:300]
        self.state.skills = with_skill(self.state.skills, skill)
        self._gained.append(skill)


def _report(attempt: _Attempt) -> dict[str, str]:
    program = attempt.program
    return {
        "code": attempt.skill.code,
        "played": ", ".join(program.played) or "(nothing)",
        "printed": program.printed or "(nothing)",
        "error": program.error or "(none)",
    }
