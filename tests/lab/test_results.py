"""From trial records to episodes.csv and the printed table."""

import csv
import io

from pokegym_agents.episode import InvalidReply
from pokegym_agents.models import Usage
from pokegym_lab.experiment import Experiment
from pokegym_lab.records import EpisodeRecord, StepRecord, TrialRecord
from pokegym_lab.results import episodes_frame, to_csv
from pokegym_lab.table import format_results


def episode(success=False, imr=0.5, moves=10, phase="eval", usage=None, steps=()):
    return EpisodeRecord(
        phase=phase,
        seed=0,
        success=success,
        score=0,
        metrics={"imr": imr, "moves": moves},
        usage={"actor": usage} if usage else {},
        lesson="",
        primitive_actions=[],
        steps=list(steps),
    )


def trial(task, *episodes, agent="a", number=0):
    category = task.partition("-")[0]
    return TrialRecord(
        agent=agent,
        privileged=False,
        task=task,
        category=category,
        trial=number,
        error=None,
        episodes=episodes,
    )


def table(*records):
    agents = tuple(dict.fromkeys(record.agent for record in records))
    return format_results(Experiment(agents, "PokeGym-v0"), episodes_frame("PokeGym-v0", records))


def rows(text, label):
    return [
        line.removeprefix(f"  {label}").split() for line in text.splitlines() if line.startswith(f"  {label}")
    ]


def test_the_average_weighs_tasks_and_not_categories():
    wins = [trial(f"nav-{n}", episode(success=True)) for n in range(3)]
    assert rows(table(*wins, trial("locate-0", episode())), "SR %") == [["100.0", "0.0", "75.0"]]


def test_learning_episodes_are_not_scored():
    text = table(trial("nav-0", episode(success=True, phase="learn"), episode()))
    assert rows(text, "SR %") == [["0.0", "0.0"]]


def test_episodes_without_moves_are_left_out_of_imr_and_counted():
    still = episode(imr=0, moves=0)
    text = table(trial("nav-0", episode(imr=0.4)), trial("nav-1", still), trial("locate-0", still))

    assert rows(text, "IMR %") == [["40.0", "-", "40.0"]]
    assert rows(text, "moves") == [["10", "0", "10"]]
    assert rows(text, "no moves in") == [["1", "1", "2"]]


def test_no_wins_has_an_upper_bound_and_one_trial_has_no_interval():
    assert "[0.0, 16.8]" in table(*[trial("nav-0", episode(), number=n) for n in range(20)])
    single = table(trial("nav-0", episode()))
    assert "no interval" in single
    assert "[" not in single


def test_the_widest_table_fits_80_columns():
    tasks = [f"{category}-{n}" for category in ("nav", "interact", "locate") for n in range(20)]
    long_name = "some/folder/" * 8 + "agent.py:Mine"
    text = table(
        *[trial(task, episode(success=True, moves=10**6)) for task in tasks],
        *[trial(task, episode(), agent=long_name) for task in tasks],
    )
    assert rows(text, "SR %")[2] == ["-100.0"] * 4
    assert max(map(len, text.splitlines())) < 80


def test_model_use_is_reported_and_an_unknown_cost_is_not_zero():
    steps = [
        StepRecord(action=0, invalid_replies=[InvalidReply("?", "")] * 2, fallback=True),
        StepRecord(action=1),
    ]
    records = [
        trial("nav-0", episode(usage=Usage(4, 900, 50, 0.25), steps=steps)),
        trial("nav-1", episode(usage=Usage(4, 100, 50, None))),
    ]
    text = " ".join(table(*records).split())

    assert "8 model calls, 1,000 tokens in, 100 out, cost unknown" in text
    assert "Invalid replies: 2 (25.0%). Fallbacks: 1 of 2 steps." in text
    written = csv.DictReader(io.StringIO(to_csv(episodes_frame("PokeGym-v0", records))))
    assert [row["cost_usd"] for row in written] == ["0.25", ""]


def test_text_stays_text_in_a_spreadsheet():
    frame = episodes_frame("PokeGym-v0", [trial('=SUM(1,"é")', episode(imr=-1), agent="@mine.py:A")])
    (row,) = csv.DictReader(io.StringIO(to_csv(frame)))
    assert (row["task"], row["agent"], row["imr"]) == ('\'=SUM(1,"é")', "'@mine.py:A", "-1.0")
