"""Experiment files, dry runs, and the same from Python."""

from pathlib import Path

import pandas as pd
import pytest

import pokegym_lab
from pokegym_agents import Agent, SetupError
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.schema import Experiment

from ..runs import reply_by_digest

CITY = """
tasks = ["nav-001"]
env_options = { resolution = [64, 36], quality = "fast", max_episode_steps = 2 }
"""


@pytest.fixture
def run_file(pokegym):
    def run(text, flags="", status=0):
        Path("study.toml").write_text(text)
        return pokegym(f"run study.toml {flags}", status)

    return run


def test_a_file_the_command_line_and_python_give_the_same_results(run_file, run, episodes):
    run_file(f'agents = ["random", "oracle"]\ntrials = 2\nseed = 5\n{CITY}')
    run("--agent random --agent oracle --task nav-001 --set max_episode_steps=2 --trials 2 --seed 5")
    frame = pokegym_lab.run("study.toml", out="python")

    assert episodes("runs/study").equals(episodes())
    columns = ["agent", "seed", "score", "imr"]
    pd.testing.assert_frame_equal(frame[columns], episodes()[columns])


def test_options_replace_a_files_keys(run_file, stored):
    run_file(
        f'agents = "random"\ntrials = 9\n{CITY}', "--trials 1 --suite smoke --resolution 32x18 --out out"
    )
    assert len(stored()) == 3
    assert [stored()[0]["settings"][f"env {key}"] for key in ("resolution", "quality")] == [[32, 18], "fast"]


def test_sweeps_multiply_and_each_agent_gets_its_own_model_and_options(run_file, server, episodes):
    server.script = [reply_by_digest]
    run_file(f"""{CITY}
        out = "out"
        model = {{ name = "openai:gpt-4o", max_tokens = 50 }}
        base_url = "{server.url}"

        [[agents]]
        name = "zero-shot"
        sweep.settings.temperature = [0, 1]
        sweep.env_options.views = [["front"], ["left", "right"]]

        [[agents]]
        name = "zero-shot"
        label = "other"
        model = "openai:gpt-4.1"
    """)
    views = '["front"]', '["left","right"]'
    assert list(episodes().agent) == [
        *(f"zero-shot,temperature={t},views={v}" for t in "01" for v in views),
        "other",
    ]
    assert list(episodes().model) == ["openai:gpt-4o"] * 4 + ["openai:gpt-4.1"]
    sent = {(r["model"], r.get("temperature"), str(r).count("data:image")) for r in server.requests}
    other = {("gpt-4.1", None, images) for images in (3, 4)}  # At first, `previous` is not sent again.
    assert sent == {("gpt-4o", t, images) for t in (0, 1) for images in (1, 2)} | other


def test_an_agent_can_have_wrappers_and_they_see_no_secrets(run_file, write_agent, stored):
    agent = write_agent("""
    def act(self, observation, info):
        self.context.note([observation.shape, sorted(info)])
        return [0, 0, 0]
    """)
    run_file(
        f"""{CITY}
        [[agents]]
        name = "{agent}"
        wrappers = [
            'gymnasium.wrappers:FilterObservation,filter_keys=["left"]',
            "gymnasium.wrappers:FlattenObservation",
        ]
    """,
        "--out out",
    )
    assert (
        stored()[0]["episodes"][0]["steps"][0]["note"]
        == "[(6912,), ['budget', 'commands_used', 'instruction']]"
    )


def test_several_games_share_a_run_and_are_never_pooled(run_file, stored):
    text = run_file(
        """
        agents = ["random"]
        env = ["Othello6-v0", "CircleCat-v0"]
        episodes = 1
        env_options = { opponent = "random", CircleCat-v0 = { size = 7 } }
        metrics = { trap_threshold = 1e9 }
    """,
        "--out out",
    ).stdout
    cat, othello = stored()
    assert [trial["settings"].get("env size") for trial in (cat, othello)] == [7, None]
    assert othello["episodes"][0]["metrics"]["gta_n"] == 0
    assert text.count("Game: ") == 2
    assert set(pd.read_csv("out/summary.csv").query("measure == 'score'").n) == {1}
    assert Path("out/CircleCat-v0/curves.png").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('agents = "random"\ntrails = 5', "'trails' is not known. Did you mean 'trials'?"),
        ('agents = "random"\ntrials = 0', "trials: Input should be greater than or equal to 1"),
        ('agents = "random"\ntrials = true', "trials: Input should be a valid integer"),
        ('agents = "random"\ntrials = 100_000', "the limit is 1,000,000"),
        ('agents = "random"\nmax_cost = nan', "max_cost"),
        ('agents = "random"\nsuite = "light"', "lite"),
        ('agents = "random"\nmodel = "opnai:x"', "Did you mean 'openai'?"),
        ('agents = "random"\nmodel = { name = "openai:x", temprature = 1 }', "Did you mean 'temperature'?"),
        ('agents = "random"\nmodel = { name = "openai:x", key_env = "sk-secret" }', "never the key"),
        ('agents = "random"\nenv_options.resolutoin = [64, 36]', "Did you mean 'resolution'?"),
        ('agents = "random"\nmetrics.temperature = 1', "Only the board games"),
        ('agents = "random"\nenv = "Othello6-v0"\nmetrics.depht = 1', "depth"),
        ('[[agents]]\nname = "random"\ntrials = 5', "belongs at the top of the file"),
        ('[[agents]]\nname = "zero-shot"\ntemperature = 1', "settings.temperature"),
        ('[[agents]]\nname = "g-evomac"\nsweep.settings.selecter = ["random"]', "Did you mean 'selector'?"),
        ('[[agents]]\nname = "random"\nsweep.settings.x = []', "at least 1 item"),
        ('[[agents]]\nname = "random"\nwrappers = "gymnasium.wrappers:Nothing"', "Cannot apply the wrapper"),
        ('agents = "random"\nenv_options.task = "nav-001"', "Use --task"),
        ('agents = "random"\nenv_options.horizon = inf', "not JSON compliant"),
        ("agents = []", "at least 1 item"),
        ("trials = 5", "agents: Field required"),
        ("agents = [random]", "not valid TOML"),
        pytest.param("#" * 2**21, "over 1 MB", id="huge"),
    ],
)
@pytest.mark.parametrize("flags", ["", "--dry-run"])
def test_a_mistake_is_refused_before_anything_runs(run_file, text, message, flags):
    said = run_file(text, flags, status=1).stderr
    assert (message in said, "secret" in said, said.count("\n")) == (True, False, 1), said
    assert not Path("runs").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_by_notepad_reads_like_a_clean_one(pokegym, episodes, encoding):
    Path("study.toml").write_text(f'agents = "random"\nout = "café"\n{CITY}', encoding, newline="\r\n")
    pokegym("run study.toml")
    assert list(episodes("café").task) == ["nav-001"]


def test_a_dry_run_needs_no_key_and_writes_nothing(run_file, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    study = f'agents = ["zero-shot", "oracle"]\nmodel = "openai:gpt-4o"\ntrials = 1000\nmax_cost = 1\n{CITY}'
    text = run_file(study, "--dry-run").stdout
    table = pokegym_lab.dry_run("study.toml").set_index("agent")

    assert table.loc["zero-shot", ["trials", "calls", "output_tokens"]].tolist() == [1000, 2000, 400_000]
    assert table.cost_usd["zero-shot"] == pytest.approx(table.input_tokens["zero-shot"] * 2.5e-6 + 4)
    assert table.hours["zero-shot"] > 2000 * 5 / 3600
    assert table.loc["oracle", ["calls", "cost_usd"]].tolist() == [0, 0]
    assert f"after about {1 / table.cost_usd.sum():.0%}" in text
    assert [path.name for path in Path().iterdir()] == ["study.toml"]
    assert pokegym_lab.dry_run("study.toml", model="openai:mine", max_cost="none").cost_usd.isna()[0]


def test_a_dry_run_counts_the_calls_that_a_learner_makes_and_learns_from_a_begun_run(pokegym, server):
    server.script = [reply_by_digest]
    keys = {
        "agents": "g-evomac,predictor=none,candidates=1,modalities=L",
        "model": f"openai:gpt-4o,base_url={server.url}",
        "tasks": "nav-001",
        "env_options": {"resolution": (32, 18), "max_episode_steps": 3},
        "episodes": 5,
        "out": "out",
    }
    (before,) = pokegym_lab.dry_run(**keys).itertuples()
    pokegym_lab.run(**keys)
    (after,) = pokegym_lab.dry_run(**keys, trials=3).itertuples()

    assert before.calls == len(server.requests) == 6 * 3 + 5 + 4
    assert (after.trials, after.calls, after.output_tokens) == (2, 2 * before.calls, 200 * before.calls)
    with pytest.raises(SetupError, match="seed: 0 -> 1"):
        pokegym_lab.dry_run(**keys, seed=1)


@pytest.mark.parametrize("workers", [1, 2])
def test_python_takes_a_class_and_warns_of_its_crashes(tmp_path, workers):
    class Clumsy(Agent):
        def act(self, observation, info):
            return 1 / 0

    with pytest.warns(UserWarning, match="(?s)Clumsy: 1 failed.*ZeroDivisionError"):
        frame = pokegym_lab.run(
            agents=[Clumsy, "random"], env="CartPole-v1", episodes=0, out=tmp_path, workers=workers
        )
    assert frame.set_index("agent").failure.to_dict() == {"Clumsy": "error", "random": ""}


BOARDS = """
agents = "random"
env = ["Othello6-v0", "CircleCat-v0"]
env_options.Othello6-v0.opponent = "greedy"
env_options.CircleCat-v0 = { size = 9, walls = 3 }
"""


@pytest.mark.parametrize(
    ("keys", "othello", "cat"),
    [
        ({"env_options": {"opponent": "random"}}, {"opponent": "random"}, {"opponent": "random", "walls": 3}),
        ({"env_options": {"CircleCat-v0": {"walls": 5}}}, {"opponent": "greedy"}, {"walls": 5}),
        ({"env": "Othello6-v0"}, {"opponent": "greedy"}, None),
    ],
)
def test_options_win_over_a_files_table_for_one_environment(tmp_path, keys, othello, cat):
    (file := tmp_path / "boards.toml").write_text(BOARDS)
    options = [arena.options for arena in Plan.of(Experiment.read(file, **keys)).envs]
    assert options == [othello, *([{"size": 9} | cat] if cat else [])]


def test_a_setting_of_none_is_not_one_that_was_left_out(tmp_path):
    keys = {"agents": "random", "env": "CartPole-v1", "episodes": 0, "out": tmp_path}
    pokegym_lab.run(env_options={"max_episode_steps": None}, **keys)
    with pytest.raises(SetupError, match=r"max_episode_steps: null -> \(not given\)"):
        pokegym_lab.run(**keys)
