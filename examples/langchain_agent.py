"""A board-game agent in LangChain, which moves by calling a tool and remembers all its games in one thread.

pokegym run --agent examples/langchain_agent.py:Player --model openai:gpt-4o --env Othello6-v0 --out runs/lc
"""

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from pokegym_agents import Agent


@tool(return_direct=True)
def play(move: str) -> str:
    """Play one of the legal moves."""
    return move


class Player(Agent):
    def __init__(self, context):
        model = ChatOpenAI(model="any", base_url=context.endpoint.base_url, api_key=context.endpoint.api_key)
        self.graph = create_agent(model, [play], system_prompt=context.rules, checkpointer=InMemorySaver())

    def say(self, text):
        state = self.graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "trial"}})
        return state["messages"][-1].text

    def act(self, observation, info):
        names = self.context.action_names
        legal = [name for name, allowed in zip(names, info["action_mask"], strict=True) if allowed]
        move = self.say(f"{self.context.describe(observation)}\nCall play with one of: {', '.join(legal)}")
        if move not in legal:
            self.context.note_fallback()
            move = self.context.rng.choice(legal)
        return names.index(move)

    def learn(self, episode):
        self.context.note(self.say(f"You {'won' if episode.success else 'did not win'}. What did you learn?"))
