"""The loop, with a scripted language model as the evolver."""

import base64
import io
import json
import re

import gymnasium as gym
import numpy as np
import PIL.Image
import pytest

from pokegym_agents import (
    Configuration,
    Context,
    Described,
    Episode,
    SetupError,
    find_agent,
    load_model,
    play_episode,
)
from pokegym_agents.g_evomac.history import History, RolloutRecord, score_episode
from pokegym_agents.g_evomac.key_frame import FrameSampler, most_typical
from pokegym_agents.models import Model, Reply, Usage

GEvoMAC = find_agent("g-evomac")
SUMMARY = json.dumps(
    {"phases": ["Backed away."], "errors": [], "deadlocks": ["A wall."], "visual_bottlenecks": []}
)
DASH = {"name": "Dash", "description": "Run to the end.", "code": "for _ in range(4): MoveForward()"}
BACK = '{"reasoning": "I fear the dark.", "actions": ["MoveBackward"]}'


class Inventor:
    """An evolver that never runs out: its strategies are "idea a", "idea aa" and so on."""

    def __init__(self):
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        if request.system.startswith("You review"):
            return Reply(SUMMARY, Usage(1))
        if "Predict the score" in request.system:
            return Reply('{"scores": [0.1, 0.8, 0.3]}', Usage(1))
        return Reply(json.dumps({"strategy": "idea " + "a" * len(self.proposals)}), Usage(1))

    @property
    def proposals(self):
        return [request for request in self.requests if request.system.startswith("You improve")]


@pytest.fixture
def trial(corridor, scripted, tiny_encoder):
    def play(episodes, evolver=None, actor=BACK, env=corridor, **settings):
        evolver = evolver or Model(Inventor())
        context = Context.for_env(env, seed=0, model=scripted(actor)[0], evolver_model=evolver)
        agent = GEvoMAC(context, **{"encoder": tiny_encoder, "patience": 2, **settings})
        agent.episodes = [play_episode(agent, env, seed=seed) for seed in range(episodes)]
        return agent

    return play


def chosen(agent):
    return [sum(candidate.chosen for candidate in candidates) for candidates in agent.history.rounds]


def sent_images(request):
    parts = request["messages"][-1]["content"]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [np.array(PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))) for url in urls]


def test_a_served_models_pipeline_strategy_and_macro_each_change_the_next_episode(server, tiny_encoder):
    env = gym.make("pokegym_env:PokeGym-v0", task="nav-001", resolution=(64, 36), max_episode_steps=2)
    proposal = {"vision": {"all": [{"op": "saturation", "factor": 0}]}, "strategy": "Dash!", "macros": [DASH]}
    server.script = [BACK, BACK, SUMMARY, json.dumps(proposal), '{"actions": ["Dash"]}', SUMMARY]
    model = load_model("openai:any", base_url=f"{server.url}/v1")
    agent = GEvoMAC(Context.for_env(env, seed=0, model=model), encoder=tiny_encoder, candidates=1)
    _, second = (play_episode(agent, env, seed=0) for _ in range(2))

    before, _, summarise, evolve, after, _ = server.requests
    assert "Turn 2: MoveBackward. I fear the dark." in str(summarise)
    assert sent_images(summarise)
    assert "deadlocks: A wall." in str(evolve)
    assert all(env.reset()[1]["instruction"][:20] in str(each) for each in (summarise, evolve))
    colour_before, colour_after = (np.ptp(sent_images(each), axis=-1).mean() for each in (before, after))
    assert colour_before > 10 > 1 > colour_after
    assert ["Dash!" in each["messages"][0]["content"] for each in (before, after)] == [False, True]
    assert np.array_equal(second.primitive_actions, [[1, 1, 1], [1, 0, 0]])
    assert {role: usage.calls for role, usage in model.usage.items()} == {"actor": 3, "evolver": 3}
    assert "+ L Dash!" in second.lesson


@pytest.mark.parametrize("game", ["FourInARow-v0", "Othello6-v0", "CircleCat-v0"])
def test_a_board_game_is_played_from_rendered_boards_without_macros(server, tiny_encoder, game):
    env = gym.make(f"game_envs:{game}", max_episode_steps=1)
    legal = np.flatnonzero(env.reset(seed=0)[1]["action_mask"])
    act = json.dumps({"actions": [env.unwrapped.action_names[legal[0]]]})
    dim = json.dumps(
        {"vision": {"screen": [{"op": "brightness", "factor": 0.2}]}, "strategy": "Take the middle."}
    )
    server.script = [act, SUMMARY, json.dumps({"macros": [DASH]}), dim, act, SUMMARY]
    model = load_model("openai:any", base_url=f"{server.url}/v1")
    agent = GEvoMAC(Context.for_env(env, seed=0, model=model), encoder=tiny_encoder, candidates=1)
    episodes = [play_episode(agent, env, seed=0) for _ in range(2)]

    before, _, evolve, again, after, _ = server.requests
    assert "macros" not in evolve["messages"][0]["content"]
    assert 'Leave out "macros"' in str(again)
    assert np.mean(sent_images(after)) == pytest.approx(0.2 * np.mean(sent_images(before)), abs=2)
    assert "Take the middle." in after["messages"][0]["content"]
    assert [episode.primitive_actions for episode in episodes] == [(legal[0],)] * 2


def test_the_predictor_reads_a_drawn_board(trial, tmp_path):
    agent = trial(5, env=gym.make("game_envs:FourInARow-v0", max_episode_steps=2), attempts=1)
    assert all(0 < candidate.mean < 1 for candidate in agent.history.rounds[2])
    agent.save(tmp_path)
    assert min(PIL.Image.open(tmp_path / "key_frame.png").size) > 100


def test_an_environment_without_frames_evolves_its_strategy(trial):
    lake = Described(gym.make("FrozenLake-v1"), action_names="LDRU", describe=str)
    agent = trial(5, env=lake, actor='{"actions": ["D"]}')
    assert chosen(agent) == [1, 3, 1]
    with pytest.raises(SetupError, match="V needs frames"):
        trial(0, env=lake, modalities="VL")


def test_without_a_checkpoint_the_warm_up_comes_out_of_the_budget(trial):
    agent = trial(6)
    assert chosen(agent) == [1, 3, 1, 1]
    for candidates in agent.history.rounds[2:]:
        assert max(candidates, key=lambda each: each.mean + each.std).chosen
    played = [each.configuration for candidates in agent.history.rounds for each in candidates if each.chosen]
    assert [rollout.configuration for rollout in agent.history.rollouts] == played


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        *(
            ({"selector": name}, [1, 3, 1])
            for name in ("explore", "exploit", "thompson", "ensemble", "linucb")
        ),
        ({"predictor": "mlp"}, [1, 3, 1]),
        ({"selector": "random", "encoder": "never loaded"}, [1, 1, 1, 1, 1]),
        ({"predictor": "none", "encoder": "never loaded"}, [1, 3, 1]),
    ],
    ids=str,
)
def test_each_ablation_spends_the_same_episodes_its_own_way(trial, settings, expected):
    assert chosen(trial(5, **settings)) == expected


def test_the_judge_picks_the_candidate_that_it_rates_highest(trial):
    agent = trial(2, predictor="judge")
    assert [(each.mean, each.chosen) for each in agent.history.rounds[1]] == [(0.1, 0), (0.8, 1), (0.3, 0)]
    assert agent.context.evolver_model.usage["judge"].calls == 1


@pytest.mark.parametrize("modalities", ["VLA", "VL", "VA", "LA", "V", "L", "A"])
def test_only_the_named_modalities_are_offered_and_accepted(trial, scripted, modalities):
    parts = {"V": {"vision": {"all": []}}, "L": {"strategy": "Go."}, "A": {"macros": [DASH]}}
    for letter, part in parts.items():
        evolver, requests = scripted(SUMMARY, json.dumps(part))
        agent = trial(2, evolver, modalities=modalities, candidates=1, selector="random")
        is_offered = f'- "{next(iter(part))}"' in requests[1].system
        is_played = agent.history.rollouts[1].configuration == Configuration(**part)
        assert is_offered == is_played == (letter in modalities)


def test_an_invalid_candidate_is_refused_with_its_reason_and_asked_for_again(trial, scripted):
    bad = json.dumps({"macros": [{**DASH, "code": "import os"}]})
    evolver, requests = scripted(SUMMARY, bad, '{"strategy": 3}', '{"strategy": "Go."}', SUMMARY)
    agent = trial(2, evolver, candidates=1)
    assert "imports a module" in requests[2].parts[-1]
    assert "strategy: Input should be a valid string" in requests[3].parts[-1]
    assert agent.history.rollouts[1].configuration.strategy == "Go."
    assert len(agent.episodes[1].invalid_replies) == 2


def test_an_evolver_that_never_makes_sense_costs_a_bounded_number_of_calls(trial, scripted):
    evolver, requests = scripted("Hmm.")
    agent = trial(2, evolver, attempts=2)
    assert len(requests) == 2 + 2 + 2
    assert [rollout.configuration for rollout in agent.history.rollouts] == [Configuration()] * 2


def test_no_candidate_is_asked_for_that_no_episode_will_play(trial):
    inventor = Inventor()
    agent = trial(3, Model(inventor), predictor="none")
    first, second = inventor.proposals
    assert [len(candidates) for candidates in agent.history.rounds] == chosen(agent) == [1, 2]
    assert first.parts[0] == second.parts[0]
    assert ["different idea" in each.parts[1] for each in (first, second)] == [False, True]
    assert '"idea a"' in second.parts[1]


def test_the_evolver_is_told_the_subset_of_python_with_an_example_that_runs(trial, corridor):
    inventor = Inventor()
    trial(2, Model(inventor), predictor="none")
    system = inventor.proposals[0].system
    assert "no imports, classes, del, yield or next" in system
    (example,) = re.findall(r'as in "(for .*?)"', system)
    assert "Dash (costs 4)" in Configuration(macros=[DASH | {"code": example}]).wrap(corridor).rules


@pytest.mark.parametrize(("score", "meaning"), [("paper", "Half of the score"), ("ground", "0.375 is for")])
def test_both_stages_are_given_one_score_and_told_what_it_means(trial, score, meaning):
    inventor = Inventor()
    agent = trial(2, Model(inventor), '{"actions": ["MoveForward"]}', predictor="none", score=score)
    summarise, evolve, second = (request.parts[0] for request in inventor.requests)
    expected = f"{agent.history.rollouts[0].scores[score]:.2f}"
    assert [re.findall(r"success, score (\d\.\d+)", each) for each in (summarise, evolve)] == [[expected]] * 2
    assert meaning in summarise
    assert meaning in evolve
    assert 'The configuration: {"strategy":"idea a"}' in second, "with no empty part for a reply to copy"


def test_an_ending_outlasts_its_summary(trial, corridor):
    inventor = Inventor()
    agent = trial(3, Model(inventor), predictor="none", candidates=1, summaries=1)
    for number, rollout in enumerate(agent.history.rollouts):
        rollout.ending = f"Wrong: door {number}."
    play_episode(agent, corridor)
    record = inventor.proposals[-1].parts[0]
    assert (record.count("configuration:"), re.findall(r"door (\d)", record)) == (1, ["0", "1", "2"])


def test_stage_two_reads_the_best_summary_and_the_latest_ones(trial):
    inventor = Inventor()
    trial(7, Model(inventor), summaries=3, selector="random")
    record = inventor.proposals[-1].parts[0]
    assert [line[:9] for line in record.splitlines() if "no success" in line] == [
        f"Episode {n}" for n in "456"
    ]


def test_evaluation_plays_the_best_configuration_and_asks_the_evolver_nothing(trial, scripted, corridor):
    other = json.dumps({"strategy": "Worse."})
    evolver, requests = scripted(SUMMARY, json.dumps({"macros": [DASH]}), SUMMARY, other, SUMMARY)
    agent = trial(3, evolver, actor='{"actions": ["Dash"]}', candidates=1)
    asked = len(requests)
    assert [episode.success for episode in agent.episodes] == [False, True, False]
    assert play_episode(agent, corridor, phase="eval").success
    assert (len(requests), len(agent.history.rollouts)) == (asked, 3)


def test_two_successes_outweigh_one_slightly_better():
    def rollout(strategy, score):
        configuration = Configuration(strategy=strategy)
        return RolloutRecord(
            configuration=configuration, round=1, success=None, scores={"paper": score}, summary=None
        )

    rollouts = [rollout("a", 0.95), rollout("a", 0.95), rollout("b", 1), rollout("c", 0)]
    assert History(score="paper", rollouts=rollouts).best().strategy == "a"


def test_a_saved_agent_carries_on_in_the_middle_of_a_round(trial, corridor, tmp_path):
    first, second = trial(3), trial(0)
    first.save(tmp_path)
    second.load(tmp_path)
    assert second.history == first.history
    assert set(json.loads((tmp_path / "history.json").read_bytes())["rounds"][0][0]) >= {"mean", "spread"}
    assert Configuration.load(tmp_path / "configuration.json") == first.configuration
    for agent in (first, second):
        agent.context.rng.bit_generator.state = np.random.default_rng(1).bit_generator.state
        agent.context.evolver_model._backend.requests.clear()
        for _ in range(2):
            play_episode(agent, corridor)
    assert second.history == first.history


def test_the_user_can_pick_the_key_frame_from_the_bank(trial, tmp_path):
    trial(1, actor='{"actions": ["MoveForward"]}').save(tmp_path)
    bank = sorted(tmp_path.glob("bank/*"))
    assert len(bank) == 5
    (picked := tmp_path / "picked").mkdir()
    trial(1, key_frame=bank[-1]).save(picked)
    assert np.array_equal(PIL.Image.open(picked / "key_frame.png"), PIL.Image.open(bank[-1]))
    with pytest.raises(SetupError, match="4 equal views"):
        trial(0, key_frame=tmp_path / "history.json")


def test_the_automatic_key_frame_has_the_usual_light():
    bank = [{"front": np.full((4, 4, 3), level, np.uint8)} for level in (250, 40, 50, 60, 0)]
    assert most_typical(bank) is bank[2]


def test_walking_sees_new_ground_and_standing_does_not():
    def sights(choose):
        env = FrameSampler(gym.make("pokegym_env:PokeGym-v0", task="train-nav-5-0", resolution=(64, 36)))
        env.reset(seed=0)
        for _ in range(15):
            env.step(choose(env.unwrapped))
        return env.novel_frames

    assert sights(lambda env: [0, 0, 0]) == 0
    assert sights(lambda env: env.oracle_action()) >= 5


def test_the_scores_give_worked_values():
    failed = Episode((), (), False, 0.25 * 0.5 + 0.25 * 0.8, {"imr": 0.2, "moves": 10})
    expected = {"paper": 0.325, "no_recovery": 0.4, "ground": 0.75 * 0.325 + 0.25 * 0.5}
    assert score_episode(failed, novel_frames=60) == pytest.approx(expected)
    won = Episode((), (), True, 1, {"imr": 0, "commands_used": 40, "budget": 100})
    assert score_episode(won, novel_frames=0)["ground"] == pytest.approx(0.75 + 0.25 * 0.8)
    assert set(score_episode(Episode((), (), False, 0, {"imr": 0, "moves": 0}), 0).values()) == {0}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"selecter": "x"}, "Did you mean 'selector'"),
        ({"selector": "best"}, "'thompson'"),
        ({"candidates": 0}, "candidates: .* greater"),
        ({"checkpoint": "missing"}, "checkpoint: Path does not point to a file"),
        ({"predictor": "judge", "selector": "thompson"}, "needs predictor=gnn"),
    ],
)
def test_bad_settings_are_refused_at_once(trial, settings, reason):
    with pytest.raises(SetupError, match=reason):
        trial(0, **settings)


def test_no_network_is_used_unless_a_setting_calls_for_one():
    from pokegym_agents.g_evomac.settings import Settings

    assert not Settings(candidates=2, score="paper").uses_network
    for given in ({"preset": "paper"}, {"selector": "thompson"}, {"passes": 5}, {"encoder": "mine"}):
        assert Settings(**given).predictor == "gnn"


def test_the_paper_preset_names_naflex_and_the_papers_score():
    from pokegym_agents.g_evomac.settings import Settings

    paper = Settings(preset="paper")
    assert (paper.encoder, paper.score) == ("google/siglip2-base-patch16-naflex", "paper")
    assert Settings(preset="paper", score="ground").score == "ground"
