import pytest

from pokegym_agents import Model
from pokegym_agents.models import Reply, Usage


class ScriptedBackend:
    """Gives its replies in order, and repeats the last one."""

    def __init__(self, replies):
        self.replies, self.requests = replies, []

    def complete(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        return Reply(reply, Usage(1, 100, 10, 0.01)) if isinstance(reply, str) else reply


@pytest.fixture
def scripted():
    """Return a function from replies to a model and the list of the requests that it receives."""

    def make(*replies):
        backend = ScriptedBackend(replies)
        return Model(backend, seed=0), backend.requests

    return make
