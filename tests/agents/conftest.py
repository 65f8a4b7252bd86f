"""A tiny game with the city's interface, and scripted stand-ins for models."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from pokegym_agents import Model
from pokegym_agents.models import Reply, Usage

VIEWS = ("previous", "front", "left", "right")


class Corridor(gym.Env):
    """Reach position 4 within 8 commands. `front` is red, and gets brighter with each step forward."""

    action_names = ("None", "MoveForward", "MoveBackward")
    rules = "Walk along the corridor."

    def __init__(self):
        self.observation_space = spaces.Dict(
            {view: spaces.Box(0, 255, (16, 24, 3), np.uint8) for view in VIEWS}
        )
        self.action_space = spaces.MultiDiscrete([3, 3, 3])
        self.closed = False

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.used = self.moves = self.bumps = 0
        return self._observe(), self._info()

    def step(self, action):
        for command in [command for command in action if command] or [0]:
            target = self.position + (0, 1, -1)[command]
            self.used += 1
            self.moves += command > 0
            self.bumps += target < 0
            self.position = max(target, 0)
            if self.position == 4 or self.used == 8:
                break
        won = self.position == 4
        return self._observe(), float(won), won, not won and self.used == 8, self._info()

    def close(self):
        self.closed = True

    def _observe(self):
        observation = {view: np.zeros((16, 24, 3), np.uint8) for view in VIEWS}
        observation["front"][..., 0] = 200 + 10 * self.position
        return observation

    def _info(self):
        won = self.position == 4
        return {
            "task": "corridor",
            "instruction": "Reach the far end.",
            "commands_used": self.used,
            "budget": 8,
            "success": won,
            "moves": self.moves,
            "imr": self.bumps / max(self.moves, 1),
            "score": 0.75 * won,
        }


gym.register("Corridor-v0", Corridor)


@pytest.fixture
def corridor():
    return Corridor()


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


class ModelServer(ThreadingHTTPServer):
    """A model API on loopback. It sends `script` in order and repeats the last entry.

    An entry is a reply's text, a (status, JSON body or list of events) pair, None to stay silent, or a
    function from the request to one of those.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.keys = [], [], []
        self.stopping = threading.Event()

    def handle_error(self, request, client_address):
        """Some tests kill their clients."""
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(request, client_address)

    @staticmethod
    def completion(content, *, model="gpt-4o", finish="stop", usage=(1000, 100), **fields):
        message = {"role": "assistant", "content": content, **fields}
        body = {"id": "1", "object": "chat.completion", "created": 1750000000, "model": model}
        body["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
        if usage:
            body["usage"] = {
                "prompt_tokens": usage[0],
                "completion_tokens": usage[1],
                "total_tokens": sum(usage),
            }
        return 200, body

    @staticmethod
    def error(status, code, message):
        return status, {"error": {"message": message, "type": code, "code": code}}


def _event(data):
    return f"event: {data['type']}\ndata: {json.dumps(data)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.keys.append(self.headers["Authorization"])
        entry = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        entry = entry(request) if callable(entry) else entry
        if entry is None:
            server.stopping.wait()
            return
        status, body = server.completion(entry) if isinstance(entry, str) else entry
        streamed = isinstance(body, list)
        payload = ("".join(map(_event, body)) if streamed else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        if status == 429:
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{provider}_API_KEY", "test-key")
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


def save_tiny_encoder(folder):
    """Return the folder of a random SigLIP2 NaFlex that reads letters, 16 tokens at a time."""
    import string

    import tokenizers
    import torch
    import transformers

    vocabulary = {token: index for index, token in enumerate(["<pad>", "<unk>", *string.ascii_lowercase])}
    letters = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="<pad>")
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {
        "vocab_size": len(vocabulary),
        "max_position_embeddings": 16,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    config = transformers.Siglip2Config(
        text_config=size | text, vision_config=size | {"patch_size": 4, "num_patches": 16}
    )
    torch.manual_seed(0)
    transformers.Siglip2Model(config).save_pretrained(folder)
    images = transformers.Siglip2ImageProcessorPil(patch_size=4, max_num_patches=16)
    transformers.Siglip2Processor(images, tokenizer).save_pretrained(folder)
    return str(folder)
