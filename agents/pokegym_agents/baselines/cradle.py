"""Cradle (Tan et al., 2025)."""

import re
from collections import deque
from typing import Any

from pydantic import Field

from pokegym_agents import sandbox
from pokegym_agents.agent import Context, Info
from pokegym_agents.baselines.method import MethodState, RetrievalSettings, bullets
from pokegym_agents.baselines.programs import CodeMethod, Function, Program, with_skill
from pokegym_agents.baselines.templates import Value
from pokegym_agents.episode import Episode
from pokegym_agents.language.parsing import Shape
from pokegym_agents.language.prompter import Decision
from pokegym_agents.language.structured import StructuredReply, text_field
from pokegym_agents.language.trajectory import format_action
from pokegym_agents.models import Part
from pokegym_agents.sandbox import CodeError

_SUBTASK_LIFE = 3
"""How many decisions a sub-task lasts, unless it is renewed."""


class Settings(RetrievalSettings):
    temperature: float | None = Field(default=1, ge=0, le=2)
    k: int = Field(default=20, ge=1, le=100)
    """The most skills that are shown."""


class State(MethodState):
    skills: list[Function] = []
    summary: str = ""
    """A summary of all that is older than the recent history, earlier episodes included."""


class Scene(StructuredReply):
    scene: str = text_field(500)


class SelfReflection(StructuredReply):
    reflection: str = text_field(400)
    worked: bool


class Inference(StructuredReply):
    summary: str = text_field(1000, may_be_empty=True)
    subtask: str = text_field(200, may_be_empty=True)


class Curation(StructuredReply):
    code: str = Field(default="", max_length=sandbox.MAX_CODE, examples=[""])


class Plan(StructuredReply, Decision):
    skill: str = text_field(200, may_be_empty=True)
    actions: list[str] = []

    @property
    def defers(self) -> bool:
        return bool(self.skill)


class Cradle(CodeMethod):
    """Before each action it describes, reflects, sets a sub-task and curates a library of skills."""

    name = "cradle"
    settings: Settings
    state: State

    def begin(self, context: Context) -> None:
        self._summary = self.state.summary
        self._subtask, self._subtask_life = "", 0
        self._recent: deque[str] = deque(maxlen=self.settings.history)
        self._last: tuple[list[Part], str] | None = None
        """What was seen before the latest decision, and that decision."""
        self._program: Program | None = None
        self._gained: list[Function] = []
        self.start()

    def act(self, observation: Any, info: Info) -> Any:
        if self._program and (commands := self._program.next_commands(observation, info)):
            return self.adapter.to_action(commands, info)
        seen = self.adapter.show(observation)
        found = {"scene": self._gather(seen)}
        found["reflection"] = self._reflect(seen, found)
        found["subtask"] = self._infer_task(found)
        skills = self._curate(found)
        action = self._execute(self._plan(observation, info, found, skills), observation, info)
        self.context.note("\n".join(f"{stage.capitalize()}: {each}" for stage, each in found.items()))
        return action

    def learn(self, episode: Episode) -> None:
        """Cradle learns as it plays. It is told no outcome but what the last frame showed."""
        self.keep_ending(episode)
        self.state.summary = self._summary
        for skill in self._gained:
            self.context.note(f"New skill:\n{skill.code}")
        self.context.note(f"Skills in the library: {len(self.state.skills)}.\nSummary: {self._summary}")

    def _gather(self, seen: list[Part]) -> str:
        answer = self._consult("gather", Scene, observation=seen)
        return answer.scene if answer else "(not described)"

    def _reflect(self, seen: list[Part], found: dict[str, str]) -> str:
        if self._last is None:
            return "(nothing has been done yet)"
        before, action = self._last
        if self._program and self._program.error:
            action += f"\nThe skill failed. {self._program.error}"
        answer = self._consult("reflect", SelfReflection, before=before, after=seen, action=action, **found)
        verdict = "(none)"
        if answer:
            verdict = f"It {'worked' if answer.worked else 'did not work'}. {answer.reflection}"
        self._recent.append(f"{action} {verdict}")
        return verdict

    def _infer_task(self, found: dict[str, str]) -> str:
        self._subtask_life -= 1
        memory = {"summary": self._summary or "(empty)", "recent": bullets(self._recent)}
        if answer := self._consult("infer_task", Inference, subtask=self._goal, **memory, **found):
            self._summary = answer.summary or self._summary
            if answer.subtask:
                self._subtask, self._subtask_life = answer.subtask, _SUBTASK_LIFE
        return self._goal

    @property
    def _goal(self) -> str:
        return self._subtask if self._subtask_life > 0 else self.task

    def _curate(self, found: dict[str, str]) -> list[Function]:
        """Perhaps add a skill. Return that one, then those that are nearest to the sub-task."""
        skills = self.nearest_skills(self._goal, self.state.skills, self.settings.k)
        if not self.is_learning:
            return skills
        values = {"language": self.skill_language(), "skills": _catalogue(skills), **found}
        answer = self.ask("curate", Curation, values, role="actor", check=self._check_skill)
        if not (answer and answer.code):
            return skills
        new = Function.parse(answer.code)
        self.state.skills = with_skill(self.state.skills, new)
        self._gained.append(new)
        return [new, *(skill for skill in skills if skill.name != new.name)][: self.settings.k]

    def _check_skill(self, answer: Curation) -> None:
        """Refuse a skill that does not load or is not documented. As in the original, it need not work."""
        if not answer.code:
            return
        skill = self.parse_skill(answer.code)
        if not skill.description or not set(skill.parameters) <= set(re.findall(r"\w+", skill.description)):
            raise CodeError("Give it a docstring of two lines at most, which names every parameter.")

    def _plan(
        self, observation: Any, info: Info, found: dict[str, str], skills: list[Function]
    ) -> Decision | None:
        advice = self.templates.parts("plan", summary=self._summary or "(empty)", **found)
        if not skills:
            return self.actor.decide(observation, info, Decision, advice)
        offer = self.request("offer_skills", Plan, {"skills": _catalogue(skills)})
        return self.actor.decide(observation, info, Plan, [*advice, *offer])

    def _execute(self, plan: Decision | None, observation: Any, info: Info) -> Any:
        """A skill that fails at once gives way to the plan's actions, and the next reflection hears why."""
        seen, self._program = self.adapter.show(observation), None
        call = plan.skill if isinstance(plan, Plan) else ""
        reasoning, notes = (plan.reasoning[:300], plan.notes) if plan else ("", "")
        if call:
            self._program = Program(call, self.state.skills, self.context)
            if commands := self._program.next_commands(observation, info):
                self.actor.remember(Decision(reasoning=reasoning, actions=[call], notes=notes))
                self._last = seen, f"{call}. {reasoning}"
                return self.adapter.to_action(commands, info)
        action = self.actor.play(plan if plan and self.adapter.can_play(plan.actions, info) else None, info)
        in_place = f", in place of {call}" if call else ""
        self._last = seen, f"{format_action(action, self.context)}{in_place}. {reasoning}"
        return action

    def _consult(self, template: str, shape: type[Shape], /, **values: Value) -> Shape | None:
        return self.ask(template, shape, values, role="actor")


def _catalogue(skills: list[Function]) -> str:
    return bullets(f"{each.name}({', '.join(each.parameters)[:100]}): {each.description}" for each in skills)
