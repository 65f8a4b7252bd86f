import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import Agent, Context, find_agent, play_episode

FORWARD, BACK = [1, 0, 0], [2, 0, 0]


class Walker(Agent):
    def __init__(self, context):  # No call to super(), as in the documented interface.
        self.note = context.note
        self.infos, self.learned = [], []

    def act(self, observation, info):
        self.infos.append(info)
        self.note(f"used {info['commands_used']}")
        return BACK if info["commands_used"] == 0 else FORWARD

    def learn(self, episode):
        self.learned.append(episode)
        self.note("bumping is a waste")


class Sprint(gym.Wrapper):
    """Offers one macro, which walks forward twice."""

    action_names = ("Sprint",)

    def __init__(self, env):
        super().__init__(env)
        self.action_space = gym.spaces.Discrete(1)

    def step(self, action):
        self.env.step(FORWARD)
        return self.env.step(FORWARD)


def wrapped_by(wrapper, env, action=FORWARD):
    class Wrapped(Agent):
        def wrap(self, env):
            self.wrapped = wrapper(env)
            return self.wrapped

        def begin(self, context):
            self.began = context

        def act(self, observation, info):
            return action

    return Wrapped(Context.for_env(env, seed=0))


def test_an_episode_holds_the_steps_and_the_outcome(corridor):
    episode = play_episode(Walker(Context.for_env(corridor)), corridor)

    assert [step.action for step in episode.steps] == [BACK, *[FORWARD] * 4]
    assert [step.reward for step in episode.steps] == [0, 0, 0, 0, 1]
    assert [step.note for step in episode.steps] == [f"used {n}" for n in range(5)]
    assert [step.observation["front"][0, 0, 0] for step in episode.steps] == [200, 200, 210, 220, 230]
    assert (episode.success, episode.score) == (True, 0.75)
    assert episode.metrics == {"commands_used": 5, "budget": 8, "moves": 5, "imr": 0.2}
    assert episode.lesson == "bumping is a waste"


def test_only_learning_episodes_reach_learn(corridor):
    agent = Walker(Context.for_env(corridor))
    play_episode(agent, corridor, phase="eval")
    assert (agent.learned, agent.context.phase) == ([], "eval")
    play_episode(agent, corridor)
    assert [episode.success for episode in agent.learned] == [True]


def test_frames_can_be_left_out(corridor):
    episode = play_episode(Walker(Context.for_env(corridor)), corridor, keep_observations=False)
    assert [step.observation for step in episode.steps] == [None] * 5


def test_an_agent_sees_no_metric_while_it_plays(corridor):
    agent = Walker(Context.for_env(corridor))
    play_episode(agent, corridor)
    assert {key for info in agent.infos for key in info} == {"instruction", "commands_used", "budget"}


def test_a_wrapper_sees_no_metric_or_reward(corridor):
    seen = []

    class Spy(gym.Wrapper):
        def step(self, action):
            seen.append(self.env.step(action))
            return seen[-1]

    episode = play_episode(wrapped_by(Spy, corridor), corridor)
    assert episode.success
    assert {reward for _, reward, *_ in seen} == {0.0}
    assert {key for *_, info in seen for key in info} == {"instruction", "commands_used", "budget"}


def test_no_gymnasium_route_leads_to_the_game():
    env = gym.make("FrozenLake-v1", render_mode="ansi")
    env.unwrapped.describe = env.unwrapped.render
    agent = wrapped_by(gym.Wrapper, env, action=1)
    play_episode(agent, env, seed=123)
    wrapped = agent.wrapped

    assert wrapped.unwrapped is wrapped.env
    assert not any(wrapped.has_wrapper_attr(name) for name in ("s", "desc", "P"))
    assert wrapped.spec is None
    assert wrapped.np_random is not env.np_random
    assert wrapped.np_random_seed != 123
    assert not hasattr(agent.context.describe, "__self__")
    assert not any(isinstance(value, gym.Env) for value in vars(wrapped.unwrapped).values())
    with pytest.raises(NotImplementedError):
        wrapped.render()


def test_a_wrapper_cannot_reset_close_or_outstay_the_episode(corridor):
    agent = wrapped_by(gym.Wrapper, corridor)
    play_episode(agent, corridor)
    agent.wrapped.close()
    assert not corridor.closed
    with pytest.raises(RuntimeError, match="never reset"):
        agent.wrapped.reset()
    with pytest.raises(RuntimeError, match="episode is over"):
        agent.wrapped.step(FORWARD)


def test_a_macro_is_one_step_and_several_primitive_actions(corridor):
    agent = wrapped_by(Sprint, corridor, action=0)
    episode = play_episode(agent, corridor)

    assert [(step.action, step.reward) for step in episode.steps] == [(0, 0), (0, 1)]
    assert episode.primitive_actions == (FORWARD,) * 4
    assert (agent.began.action_names, agent.began.action_space) == (("Sprint",), gym.spaces.Discrete(1))
    assert agent.began.rules == corridor.rules


def test_a_wrapper_that_plays_nothing_cannot_stall_the_loop(corridor):
    class Idle(gym.Wrapper):
        def step(self, action):
            return None, 0.0, False, False, {}

    with pytest.raises(RuntimeError, match="played nothing"):
        play_episode(wrapped_by(Idle, corridor), corridor)


def test_a_reused_action_buffer_does_not_rewrite_the_record(corridor):
    class Reuser(Agent):
        buffer = np.zeros(3, int)

        def act(self, observation, info):
            self.buffer[0] = 1 + info["commands_used"] % 2
            return self.buffer

    episode = play_episode(Reuser(Context.for_env(corridor)), corridor)
    assert [action[0] for action in episode.primitive_actions] == [1, 2] * 4
    assert [step.action[0] for step in episode.steps] == [1, 2] * 4


def test_the_random_agent_is_decided_by_its_seed(corridor):
    def actions(seed):
        agent = find_agent("random")(Context.for_env(corridor, seed=seed))
        return [np.array(play_episode(agent, corridor).primitive_actions).tolist() for _ in range(2)]

    first, second = actions(1)
    assert first != second
    assert actions(1) == [first, second]
    assert actions(2) != [first, second]


def test_the_random_agent_obeys_a_mask():
    env = gym.make("Taxi-v4")
    episode = play_episode(find_agent("random")(Context.for_env(env, seed=0)), env, seed=0)
    assert all(env.unwrapped.action_mask(step.observation)[step.action] for step in episode.steps)


def test_a_game_without_success_or_score_is_scored_by_its_rewards():
    env = gym.make("CartPole-v1")
    episode = play_episode(find_agent("random")(Context.for_env(env, seed=0)), env, seed=0)
    assert (episode.success, episode.score) == (None, len(episode.steps))
