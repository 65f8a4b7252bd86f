"""Agents that play Gymnasium environments again and again, and may learn between episodes."""

from pokegym_agents.agent import Agent, Context, Endpoint
from pokegym_agents.configuration.config import Configuration
from pokegym_agents.episode import Episode, InvalidReply, Step
from pokegym_agents.errors import SetupError
from pokegym_agents.language.actor import Actor
from pokegym_agents.language.adapter import Described
from pokegym_agents.language.text_env import TextEnv
from pokegym_agents.language.trajectory import transcript
from pokegym_agents.loop import play_episode
from pokegym_agents.models import Message, Model, Reply, Tool, ToolCall, Usage, load_model
from pokegym_agents.models.errors import ModelError, PromptError
from pokegym_agents.models.images import image_url
from pokegym_agents.registry import find_agent

__all__ = [
    "Actor",
    "Agent",
    "Configuration",
    "Context",
    "Described",
    "Endpoint",
    "Episode",
    "InvalidReply",
    "Message",
    "Model",
    "ModelError",
    "PromptError",
    "Reply",
    "SetupError",
    "Step",
    "TextEnv",
    "Tool",
    "ToolCall",
    "Usage",
    "find_agent",
    "image_url",
    "load_model",
    "play_episode",
    "transcript",
]
