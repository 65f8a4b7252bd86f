"""The metered endpoint over HTTP."""

import os
import secrets
import socket
import threading
import urllib.request
from collections.abc import Callable

import starlette.requests
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from pokegym_agents import Endpoint, PromptError
from pokegym_agents.models import Reply, Request
from pokegym_lab.running.chat_completions import as_events, completion, read_request
from pokegym_lab.running.stops import RunStopped

MOST_BYTES = 64 * 2**20
_HOST = "127.0.0.1"
_NO_SUCH_PATH = (
    "Only POST /v1/chat/completions and GET /v1/models are served. "
    "Set the client to use Chat Completions, and not the Responses API."
)

Answer = Callable[[Request, bool], Reply]
"""Answers a request, given whether the client says that it has sent that one before."""


class EndpointServer:
    """Serves one model on a free port of loopback, from a thread of its own, to whoever has its key."""

    def __init__(self, answer: Answer, model: str) -> None:
        self._answer, self._model = answer, model
        listener = socket.create_server((_HOST, 0))
        # Otherwise the body of a response would wait 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.address = Endpoint(f"http://{_HOST}:{listener.getsockname()[1]}/v1", secrets.token_urlsafe(24))
        routes = [
            Route("/v1/chat/completions", self._complete, methods=["POST"]),
            Route("/v1/models", self._list_models),
        ]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _refuse})
        # An agent may think for minutes between two calls, and must not find its connection just closing.
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
        config.timeout_keep_alive = 24 * 3600
        self._server = uvicorn.Server(config)
        _bypass_proxies()
        threading.Thread(target=self._server.run, args=([listener],), name="endpoint", daemon=True).start()

    def close(self) -> None:
        self._server.should_exit = True

    async def _list_models(self, http: starlette.requests.Request) -> Response:
        self._check_key(http)
        model = {"id": self._model, "object": "model", "created": 0, "owned_by": "pokegym"}
        return JSONResponse({"object": "list", "data": [model]})

    async def _complete(self, http: starlette.requests.Request) -> Response:
        self._check_key(http)
        body = bytearray()
        async for chunk in http.stream():
            if len(body) + len(chunk) > MOST_BYTES:
                raise HTTPException(413, f"A request may have {MOST_BYTES >> 20} MiB. Send fewer images.")
            body += chunk
        is_retry = http.headers.get("x-stainless-retry-count", "0") != "0"  # The header of OpenAI's SDKs.
        return await run_in_threadpool(self._respond, bytes(body), is_retry)

    def _respond(self, body: bytes, is_retry: bool) -> Response:
        try:
            chat, request = read_request(body)
            reply = self._answer(request, is_retry)
        except RunStopped as stop:
            return _error(410, "run_stopped", str(stop))
        except PromptError as error:
            return _error(400, "context_length_exceeded" if error.too_long else "invalid_prompt", str(error))
        except ValueError as error:
            return _error(400, "invalid_request", str(error))
        whole = completion(reply, self._model, secrets.token_hex(12))
        if not chat.stream:
            return JSONResponse(whole)
        events = as_events(whole, include_usage=chat.stream_options.include_usage)
        return Response("".join(events), media_type="text/event-stream")

    def _check_key(self, http: starlette.requests.Request) -> None:
        given = http.headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {self.address.api_key}".encode()):
            raise HTTPException(401, "The API key is not this trial's. Send context.endpoint.api_key.")


async def _refuse(http: starlette.requests.Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = _NO_SUCH_PATH if error.status_code in (404, 405) else error.detail
    return _error(error.status_code, "invalid_request", message)


def _error(status: int, code: str, message: str) -> Response:
    """The runner has made any retries that could help, so the client is told to make none."""
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return JSONResponse({"error": error}, status, {"x-should-retry": "false"})


def _bypass_proxies() -> None:
    """Keep an agent's client from sending its prompts and its key to the environment's proxy."""
    proxies = urllib.request.getproxies()
    exempt = [each.strip() for each in proxies.get("no", "").split(",") if each.strip()]
    if proxies.keys() & {"http", "all"} and not {_HOST, "*"} & set(exempt):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join([*exempt, _HOST])
