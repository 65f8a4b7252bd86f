"""Failing never raises a score."""

import random
import threading
from pathlib import Path

import pandas as pd
import pytest

import pokegym_lab
from pokegym_agents import Agent, PromptError
from pokegym_agents.models import loading
from pokegym_lab import Results
from pokegym_lab.running import referee, watchdog

from ...agents.baselines.babbler import Babbler
from ..coins import COIN

pytestmark = pytest.mark.filterwarnings("ignore:An agent failed")

WINS_HALF = """
    def act(self, observation, info):
        if observation % 2:
            return 1
        {loss}
"""


@pytest.fixture
def toss(pokegym, write_agent, monkeypatch):
    """Return a function that writes an agent with these methods, and plays it."""
    monkeypatch.syspath_prepend(Path(__file__).parents[3])  # For workers, which import the game.

    def play(methods, options="--episodes 0 --trials 8", status=1):
        return pokegym(f"run --agent {write_agent(methods)} --env {COIN} --out out {options}", status)

    return play


def figure(measure="success", out="out", agent=None):
    summary = Results.load(out).summary().query("measure == @measure and category == 'all'")
    return (summary[summary.agent == agent] if agent else summary).iloc[0]


@pytest.mark.parametrize(
    ("loss", "cause"),
    [
        ("raise KeyError('my own bug')", "error"),
        ("exit()", "error"),
        ("return 99", "error"),
        ("import asyncio; raise asyncio.CancelledError", "error"),
        ("raise type('Panic', (BaseException,), {})", "error"),
        (
            "try: os.read(os.pipe()[0], 1)\n        except BaseException as e: "
            "raise BaseExceptionGroup('', [e])",
            "timeout",
        ),
        ("import time; time.sleep(60)", "timeout"),
        ("while True:\n            try: sum(range(100))\n            except Exception: pass", "timeout"),
        ("try: __import__('time').sleep(60)\n        except BaseException: return 1", "timeout"),
    ],
)
def test_an_episode_that_the_agent_does_not_finish_is_lost(toss, episodes, loss, cause):
    toss(WINS_HALF.format(loss="return 0"), "--episodes 0 --trials 4 --out honest", status=0)
    toss(WINS_HALF.format(loss=loss), "--episodes 0 --trials 4 --time-limit 0.2")
    honest, failing = episodes("honest"), episodes()
    assert 0 < honest.success.mean() < 1
    assert list(failing.success) == list(honest.success)
    assert list(failing.failure.fillna("")) == ["" if won else cause for won in honest.success]
    assert (figure()["mean"], figure().n, figure().failed) == (
        honest.success.mean(),
        4,
        4 - honest.success.sum(),
    )


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.nightly) for seed in range(1, 8))]
)
def test_failing_in_more_evaluation_episodes_never_raises_a_figure(tmp_path, seed):
    rng = random.Random(seed)
    skill, order = rng.randrange(3, 5), rng.sample(range(100), 100)

    class Flaky(Agent):
        def __init__(self, context, failures):
            self.fails_on = order[:failures]

        def act(self, observation, info):
            assert self.context.phase == "learn" or observation not in self.fails_on
            return int(observation % 5 < skill)

    counts = [0, *sorted(rng.sample(range(1, 100), 3)), 100]
    agent = {"name": Flaky, "sweep": {"settings": {"failures": counts}}}
    pokegym_lab.run(agents=[agent], env=COIN, episodes=1, trials=10, seed=seed, out=tmp_path)
    for measure, own in Results.load(tmp_path).summary().groupby("measure"):
        assert own["mean"].is_monotonic_decreasing, measure
        assert set(own.n) == {10}
    assert figure(out=tmp_path)["mean"] > figure(out=tmp_path, agent="Flaky,failures=100")["mean"] == 0


@pytest.mark.slow
def test_a_context_that_only_lost_games_overflow_changes_no_success_rate(tmp_path, monkeypatch):
    class Small(Babbler):
        def complete(self, request):
            if request.role != "actor":
                raise PromptError("Longer than 4,096 tokens.", too_long=True)
            return same_moves.complete(
                type(request)(**vars(request) | {"system": "", "messages": (), "seed": 0})
            )

    same_moves = Babbler(slips=10**9)
    monkeypatch.setattr(loading, "_load_hosted", lambda *_: Small())
    keys = {"env": "Othello6-v0", "env_options": {"opponent": "random"}, "episodes": 1, "trials": 6}
    found = pokegym_lab.run(agents=["zero-shot", "reflexion"], model="openai:mine", out=tmp_path, **keys)
    assert "overflow" in set(found.learning_failure)
    plain, learner = (figure(out=tmp_path, agent=agent) for agent in ("zero-shot", "reflexion"))
    assert (0 < plain["mean"] < 1, learner["mean"], learner.n) == (True, plain["mean"], 6)


def test_unchanged_code_gets_no_second_try(toss, episodes, stored):
    crash_once = """
    def act(self, observation, info):
        if not pathlib.Path("crashed").exists():
            pathlib.Path("crashed").touch()
            raise KeyError("my own bug")
        return 1
    """
    message = toss(crash_once, "--episodes 0 --trials 2").stderr
    assert all(words in message for words in ("mine.py:Mine: 1 failed", "in act", "my own bug"))
    for comment in ("", "# Perhaps this time."):
        assert "my own bug" in toss(crash_once + comment, "--episodes 0 --trials 2").stderr
    (stored()[0]["folder"] / "trial.json").unlink()
    toss(crash_once, "--episodes 0 --trials 2")
    assert list(episodes().success) == [0, 1]

    for seed, status in ((1, 0), (0, 1)):  # Nor by way of other settings.
        toss(crash_once, f"--episodes 0 --trials 2 --seed {seed} --overwrite", status)
    assert list(episodes().success) == [0, 1]


@pytest.mark.parametrize("saving", ["", "def save(self, folder): pass\n    def load(self, folder): pass"])
@pytest.mark.parametrize("crashing_call", [1, 2])
def test_a_lost_episode_stays_lost_when_its_trial_is_carried_on(
    toss, server, episodes, saving, crashing_call
):
    agent = f"""
    def act(self, observation, info):
        print(file=open("calls", "a"), flush=True)
        assert len(open("calls").read()) != {crashing_call}
        self.context.model.ask("Well?")
        return 1
    {saving}
    """
    options = f"--episodes 4 --model openai:gpt-4o --base-url {server.url} --max-cost 1"
    server.script = ["Yes.", "Yes.", server.error(401, "invalid_api_key", "No."), "Yes."]
    toss(agent, options, status=3)
    toss(agent, f"{options} --time-limit 1801")
    assert episodes().failure.notna().sum() == (episodes().success == 0).sum() == 1


def test_a_failed_learning_episode_is_not_learned_from_and_the_trial_goes_on(toss, episodes, stored):
    toss(
        """
    begun = lessons = 0
    def begin(self, context):
        self.begun += 1
        context.note(self.lessons)
        assert self.begun > 1
    def act(self, observation, info): return 1
    def learn(self, episode): self.lessons += 1
    """,
        "--episodes 2",
    )
    assert [episode["lesson"] for episode in stored()[0]["episodes"]] == ["0", "0", "1"]
    assert list(episodes().success) == [0, 1, 1]
    assert [figure(each)["mean"] for each in ("success", "success_auc", "success_gain")] == [1, 0.5, 0]
    assert (figure().failed, figure("success_gain").failed) == (0, 1)


@pytest.mark.parametrize("method", ["learn", "save"])
def test_a_failure_to_learn_or_save_is_on_record_and_changes_no_result(toss, episodes, method):
    text = toss(f"    def act(*_): return 1\n    def {method}(*_): 1 / 0", "--episodes 1").stdout
    assert episodes()[["success", "learning_failure"]].fillna("").to_numpy().tolist() == [
        [1, "error"],
        [1, ""],
    ]
    assert "failed to learn or save after 1 episode (crashed: 1)" in " ".join(text.split())


@pytest.mark.parametrize("body", ["1 / 0", "__import__('time').sleep(60)"])
def test_an_agent_that_cannot_be_built_loses_every_episode(toss, episodes, body):
    toss(f"    def __init__(self, context): {body}", "--episodes 1 --time-limit 0.2")
    assert episodes()[["phase", "success"]].to_numpy().tolist() == [["learn", 0], ["eval", 0]]


def test_a_failure_counts_as_the_worst_on_every_measure(pokegym, run, write_agent):
    agent = write_agent("""
    moved = False
    def act(self, observation, info):
        assert not self.moved
        self.moved = True
        return int(info["action_mask"].argmax()) if "action_mask" in info else [1, 0, 0]
    """)
    run(f"--agent {agent} --task nav-001", status=1)
    assert [figure(each)["mean"] for each in ("success", "score", "imr")] == [0, 0, 1]
    pokegym(f"run --agent {agent} --env Othello6-v0 --episodes 0 --out board", status=1)
    assert [figure(each, "board")["mean"] for each in ("success", "score", "gvd")] == [0, 0, -1]


@pytest.mark.parametrize(
    "methods",
    [
        "    act = None",
        "    def act(*_): return 0\n    import gymnasium\n"
        "    def wrap(self, env): return self.gymnasium.wrappers.TimeLimit(env, 1)",
    ],
)
def test_leaving_early_does_not_pay_where_every_step_costs(pokegym, write_agent, episodes, methods):
    pokegym(f"run --agent {write_agent(methods)} --env MountainCar-v0 --episodes 0 --out out", 1)
    assert list(episodes().score) == [-200]


def test_an_episode_with_no_end_is_cut_short_unless_the_user_sets_a_limit(
    pokegym, write_agent, episodes, monkeypatch
):
    monkeypatch.setattr(referee, "MOST_STEPS", 50)
    line = f"run --agent {write_agent('    def act(*_): return 0')} --env CliffWalking-v1 --episodes 0"
    assert "max_episode_steps" in pokegym(f"{line} --out out", status=1).stderr
    assert episodes()[["steps", "failure"]].to_numpy().tolist() == [[50, "step_limit"]]
    pokegym(f"{line} --set max_episode_steps=80 --out longer")
    assert list(episodes("longer").steps) == [80]


@pytest.mark.slow
def test_the_time_limit_is_for_each_move_and_leaves_out_the_model(run, write_agent, server):
    agent = write_agent("""
    def act(self, observation, info):
        __import__("time").sleep(0.15)
        self.context.model.ask("Well?")
        return [0, 0, 0]
    """)
    server.script = [lambda request: threading.Event().wait(0.7) or "Yes.", "Yes."]
    model = f"--model openai:gpt-4o --base-url {server.url} --max-cost 1"
    run(f"--agent {agent} --task nav-001 --set max_episode_steps=5 {model} --time-limit 0.6")


def test_an_agent_that_asks_for_ever_runs_out_of_time(toss, server, episodes, monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_CALLS", 5)
    server.script = ["Hmm."]
    agent = "    def act(self, *_):\n        while True: self.context.model.ask('Well?')"
    toss(agent, f"--episodes 0 --model openai:mine --base-url {server.url}")
    assert (len(server.requests), list(episodes().failure)) == (5, ["timeout"])


def test_the_time_limit_holds_outside_the_main_thread(tmp_path):
    class Stuck(Agent):
        def act(self, observation, info):
            while True:
                sum(range(100))

    keys = {"agents": Stuck, "env": COIN, "episodes": 0, "time_limit": 0.1, "out": tmp_path}
    (thread := threading.Thread(target=pokegym_lab.run, kwargs=keys, daemon=True)).start()
    thread.join(60)
    assert list(Results.load(tmp_path).episodes.failure) == ["timeout"]


@pytest.mark.slow
def test_a_new_time_limit_needs_overwrite_only_where_the_old_one_was_met(toss):
    slow = WINS_HALF.format(loss="__import__('time').sleep(0.3); return 1")
    toss(slow, "--episodes 0 --trials 4 --time-limit 0.1")
    assert "time_limit: 0.1 -> (not given)" in toss(slow, "--episodes 0 --trials 4").stderr
    toss(slow, "--episodes 0 --trials 4 --overwrite", status=0)
    toss(slow, "--episodes 0 --trials 4 --time-limit none", status=0)
    assert figure()["mean"] == 1


def test_a_stop_inside_a_task_group_is_still_a_stop(toss, server, episodes):
    agent = """
    def act(self, observation, info):
        try: self.context.model.ask("Well?")
        except BaseException as error: raise BaseExceptionGroup("", [error])
    """
    server.script = [server.error(401, "invalid_api_key", "No.")]
    toss(agent, f"--model openai:mine --base-url {server.url}", status=3)
    assert episodes().empty


def test_a_game_that_cannot_start_is_no_loss(pokegym, episodes):
    result = pokegym(f"run --agent random --env {COIN.replace(':Coin', ':BrokenCoin')} --out out", status=3)
    assert ("The simulator is down" in result.stderr, len(episodes())) == (True, 0)


@pytest.mark.slow
def test_a_worker_may_die_once_in_an_episode_and_not_twice(toss, episodes, stored):
    agent = """
    def __init__(self, context, deaths=0):
        self.deaths, self.log = deaths, pathlib.Path(f"deaths-{deaths}")
    def act(self, observation, info):
        if self.context.phase == "learn":
            print(file=self.log.open("a"), flush=True)
            if len(self.log.read_text()) <= self.deaths:
                os._exit(9)
        return 1
    """
    others = "--agent mine.py:Mine,deaths=1 --agent mine.py:Mine,deaths=2"
    assert "worker process died" in toss(agent, f"{others} --episodes 1 --workers 2").stderr
    assert list(episodes().success) == [1, 1, 1, 1, 0, 1]
    assert list(episodes().failure.dropna()) == ["death"]
    assert sum(len(path.read_bytes().splitlines()) for path in Path("out").rglob("failures.jsonl")) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "method",
    [
        "def save(self, folder): os._exit(9)",
        "def act(*_):\n        while 1:\n            try: os.read(os.pipe()[0], 1)\n            except: pass",
    ],
)
def test_an_agent_that_always_takes_its_worker_down_still_ends(toss, episodes, method):
    toss(
        f"    def act(*_): return 1\n    {method}",
        f"--episodes {int('save' in method)} --workers 2 --time-limit 0.1",
    )
    assert (set(episodes().failure), set(episodes().success)) == ({"death"}, {0})


@pytest.mark.slow
def test_an_agent_that_takes_down_the_run_itself_loses_at_the_second_time(
    launch, pokegym, write_agent, episodes
):
    line = (
        f"run --agent {write_agent('    def act(*_): os.abort()')} --env CartPole-v1 --episodes 0 --out out"
    )
    assert [launch(line).wait() < 0 for _ in range(2)] == [True, True]
    assert "Fatal Python error" in pokegym(line, status=1).stderr
    assert list(episodes().failure) == ["death"]


@pytest.mark.page
def test_an_unfinished_run_says_how_far_it_could_move_and_every_table_has_the_cautions(toss, server, stored):
    agent = """
    def act(self, observation, info):
        self.context.warn("A doubt.")
        return 1 / int(self.context.model.ask("Well?").text) > 0
    """
    server.script = ["1", "1", "1", "0", server.error(401, "invalid_api_key", "No.")]
    text = toss(
        agent, f"--episodes 0 --trials 10 --model openai:mine --base-url {server.url}", status=3
    ).stdout
    assert figure()[["mean", "n", "failed", "least", "most"]].tolist() == pytest.approx(
        [0.75, 4, 1, 0.3, 0.9]
    )
    for table in (
        text,
        *(Path("out", name).read_text() for name in ("tables.md", "tables.tex", "report.html")),
    ):
        words = " ".join(table.split())
        for caution in ("n=4", "1 failed", "30.0 to 90.0", "(crashed: 1)", "6 unfinished", "A doubt."):
            assert caution in words


@pytest.mark.slow
def test_early_failures_do_not_pass_for_a_learning_curve(pokegym, write_agent):
    agent = write_agent("""
    games = 0
    def begin(self, context):
        self.games += 1
        assert self.games > 6
    def act(self, observation, info): return int(info["action_mask"].argmax())
    """)
    pokegym(f"run --agent {agent} --env Othello6-v0 --opponent random --episodes 15 --trials 3 --out out", 1)
    trend = pd.read_csv("out/learning.csv").set_index("metric").loc["gvd"]
    assert (trend["mean"] < -0.4, trend["improved"], pd.isna(trend["slope"])) == (True, 0, True)


def test_an_error_of_several_lines_is_reported_from_its_start(toss):
    printed = toss(WINS_HALF.format(loss="raise ValueError('the cause' + chr(10) + 'a detail')")).output
    assert "is lost. ValueError: the cause a detail" in " ".join(printed.split())
