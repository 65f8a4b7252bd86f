"""Sentences to go beside the figures: what was played, what is left out, and what it cost."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from pokegym_lab.lineup import spell_value
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.losses import CAUSES
from pokegym_lab.reporting.text import counted, spell_dollars, spell_usage
from pokegym_lab.stored.run_folder import RunFolder
from pokegym_lab.stored.trial_folder import TrialFolder


def heading(corpus: Corpus, env: str) -> list[str]:
    records = [run.record for run in corpus.runs if env in run.record.envs]
    game = ", the built-in city (not comparable with the paper)" if env.startswith("PokeGym-") else ""
    if profile := corpus.envs[env].options.get("profile") if game else None:
        game = f", in a window, with the profile {profile}{game if profile == 'city' else ''}"
    game += ", an experimental adapter with its own commands" if env.startswith("Alfred-") else ""
    envs = [record.envs[env] for record in records] or [corpus.envs[env]]
    settings = [
        *(pair for each in envs for pair in (each.options | each.metrics).items()),
        *(pair for record in records for models in record.agents.values() for pair in models.items()),
        *(("seed", record.seed) for record in records),
    ]
    given = "; ".join(dict.fromkeys(f"{key} {spell_value(value)}" for key, value in settings))
    lines = [f"Game: {env}{game}", f"Settings: {given or 'the defaults'}"]
    flown = corpus.trials[(corpus.trials["env"] == env) & (corpus.trials["pilot"] != "")]
    for weights, agents in flown.groupby("pilot")["agent"]:
        names = "; ".join(agents.unique())
        lines.append(f"Backbone of {names}: the pilot ({weights}), a small network and not a language model.")
    return lines


def footnotes(corpus: Corpus, env: str) -> list[str]:
    """The cautions, with each agent's use of its models among them."""
    return _notes(corpus, env, _model_use)


def cautions(corpus: Corpus, env: str) -> list[str]:
    """What must go wherever the figures do: missing trials, failures, fallbacks and warnings."""
    return _notes(corpus, env, _fallbacks)


def _notes(corpus: Corpus, env: str, on_models: Callable[[pd.DataFrame], Iterator[str]]) -> list[str]:
    trials, episodes = (table[table["env"] == env] for table in (corpus.trials, corpus.episodes))
    notes = []
    for agent in corpus.agents:
        own, left_out = episodes[episodes["agent"] == agent], _left_out(trials[trials["agent"] == agent])
        remarks = [*left_out, *_failures(own), *on_models(own), *_forfeits(own)]
        notes += [f"{agent}: {' '.join(remarks)}"] if remarks else []
    warnings = episodes["warnings"][episodes["warnings"] != ""].map(str.splitlines).explode().value_counts()
    notes += [f"Warning, in {counted(count, 'episode')}: {text}" for text, count in warnings.items()]
    for column in ("version", "commit"):
        if len(found := [each[:12] for each in trials.loc[trials["scored"], column].unique() if each]) > 1:
            notes.append(
                f"Warning: the trials were played by different {column}s of PokeGym: {', '.join(found)}."
            )
    return notes


def _left_out(trials: pd.DataFrame) -> Iterator[str]:
    is_unfinished = trials.loc[~trials["scored"], "status"] == "unfinished"
    counts = {"unfinished": is_unfinished.sum(), "waiting for other agents": (~is_unfinished).sum()}
    if why := ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if count):
        yield f"{len(is_unfinished):,} of {counted(len(trials), 'trial')} left out ({why})."


def _failures(episodes: pd.DataFrame) -> Iterator[str]:
    for phase, name in (("eval", "evaluation episode"), ("learn", "learning episode")):
        own = episodes.loc[episodes["phase"] == phase, "failure"]
        if count := (own != "").sum():
            yield f"It failed in {count:,} of {counted(len(own), name)}, counted as lost ({_causes(own)})."
    if count := (episodes["learning_failure"] != "").sum():
        causes = _causes(episodes["learning_failure"])
        yield f"It failed to learn or save after {counted(count, 'episode')} ({causes})."


def _causes(failures: "pd.Series[str]") -> str:
    counts = failures[failures != ""].value_counts()
    return ", ".join(f"{CAUSES[str(cause)]}: {count:,}" for cause, count in counts.items())


def _model_use(episodes: pd.DataFrame) -> Iterator[str]:
    names = ["calls", "input_tokens", "output_tokens", "cached_tokens", "estimated_calls"]
    calls, tokens_in, tokens_out, cached, estimated = episodes[names].sum()
    if not calls:
        return
    cost = "cost unknown" if episodes["cost_usd"].isna().any() else spell_dollars(episodes["cost_usd"].sum())
    from_cache = f" ({cached:,} cached)" if cached else ""
    yield f"{counted(calls, 'model call')}, {tokens_in:,} tokens in{from_cache}, {tokens_out:,} out, {cost}."
    if estimated:
        yield f"The tokens and cost of {counted(estimated, 'call')} are estimates: the server counted none."
    invalid = episodes["invalid_replies"].sum()
    asked = episodes["actor_calls"].sum() if "actor_calls" in episodes else 0
    yield f"Invalid replies: {invalid:,} ({invalid / (asked or calls):.1%})."
    yield from _fallbacks(episodes)
    if between := int(calls - asked):
        refused = episodes["invalid_learning_replies"].sum()
        yield f"Invalid replies between episodes: {refused:,} of {between:,}."


def _fallbacks(episodes: pd.DataFrame) -> Iterator[str]:
    calls, fallbacks, steps = episodes[["calls", "fallbacks", "steps"]].sum()
    if calls or fallbacks:
        yield f"Fallbacks: {fallbacks:,} of {steps:,} steps."
    if fallbacks > steps / 2:
        yield "Warning: that is most of them, so its scores say little about the model."


def _forfeits(episodes: pd.DataFrame) -> Iterator[str]:
    if "illegal_move" in episodes and (lost := int(episodes["illegal_move"].sum())):
        yield f"{lost:,} of {counted(len(episodes), 'game')} ended in an illegal move."


def turnout(corpus: Corpus) -> list[str]:
    """How many took part in each study, and how many count."""
    lines = []
    for label in corpus.people:
        own = corpus.participants[corpus.participants["agent"] == label]
        gone = sum(each.folder.count_withdrawals() for each in corpus.studies if each.record.label == label)
        lines.append(
            f"{label}: {own['scored'].sum():,} of {counted(len(own), 'participant')} counted."
            + (f" {gone:,} more withdrew, and their data is deleted." if gone else "")
        )
    return lines


def failures(corpus: Corpus) -> str:
    """Each agent's failures, with the first traceback. Empty if there were none."""
    failed = corpus.trials[corpus.trials["status"] == "failed"]
    lines = [
        "An agent failed in some trials. Each episode that it did not finish counts as lost, and is played "
        "again only if the agent is changed. If the machine was at fault, start a new run folder."
    ]
    for agent, paths in failed.groupby("agent", sort=False)["folder"]:
        first = TrialFolder(Path(paths.iloc[0]))
        lines.append(f"\n{agent}: {len(paths)} failed. The first is in {first.record_path}")
        lines += [record.error.rstrip()] if (record := first.read_record()) and record.error else []
    return "\n".join(lines) if len(failed) else ""


def spending(corpus: Corpus) -> list[str]:
    """Everything that was paid for, whether or not it ended up in a finished trial."""
    return list(filter(None, (_spent_in(run.folder) for run in corpus.runs)))


def _spent_in(folder: RunFolder) -> str:
    books, damage = folder.read_books()
    spent, lost = books.spent, sum(account.lost.calls for account in books.accounts.values())
    text = f"Spent in {folder.path}: {counted(spent.calls, 'call')}, {spell_usage(spent)}."
    if lost:
        text += f" That counts {counted(lost, 'call')} with no reply, at what was set aside for each."
    return f"{text} {damage}".rstrip() if spent.calls else ""
