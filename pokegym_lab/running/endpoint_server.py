"""The metered endpoint over HTTP."""

import asyncio
import os
import secrets
import socket
import threading
import urllib.request
from collections.abc import Callable
from typing import Any

import starlette.requests
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from pokegym_agents import Endpoint, PromptError
from pokegym_agents.models import Reply, Request
from pokegym_lab.running.chat_completions import as_events, completion, read_request
from pokegym_lab.running.endpoint_route import Call
from pokegym_lab.running.stops import RunStopped

MOST_BYTES = 64 * 2**20
_HOST = "127.0.0.1"
_NO_SUCH_PATH = (
    "Only POST /v1/chat/completions and GET /v1/models are served. "
    "Set the client to use Chat Completions, and not the Responses API."
)

Submit = Callable[[Request, bool], Call]
"""Starts a call, given whether the client says that it has sent that one before."""


class EndpointServer:
    """Serves one model on a free port of loopback, from a thread of its own, to whoever has its key."""

    def __init__(self, submit: Submit, model: str) -> None:
        self._submit, self._model = submit, model
        listener = socket.create_server((_HOST, 0))
        # Otherwise the body of a response would wait 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.address = Endpoint(f"http://{_HOST}:{listener.getsockname()[1]}/v1", secrets.token_urlsafe(24))
        routes = [
            Route("/v1/chat/completions", self._complete, methods=["POST"]),
            Route("/v1/models", self._list_models),
        ]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _refuse})
        # A kept connection would break an async client whose agent starts a new event loop for each move.
        headers = [("connection", "close")]
        config = uvicorn.Config(
            app, headers=headers, log_config=None, access_log=False, lifespan="off", ws="none"
        )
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
        body = await _read_body(http)
        is_retry = http.headers.get("x-stainless-retry-count", "0") != "0"  # The header of OpenAI's SDKs.
        try:
            chat, request = read_request(body)
            reply = await _unless_disconnected(http, self._submit(request, is_retry))
        except Exception as error:
            return _explain(error)
        whole = completion(reply, self._model, secrets.token_hex(12))
        if not chat.stream:
            return JSONResponse(whole)
        events = as_events(whole, include_usage=chat.stream_options.include_usage)
        return Response("".join(events), media_type="text/event-stream")

    def _check_key(self, http: starlette.requests.Request) -> None:
        given = http.headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {self.address.api_key}".encode()):
            raise HTTPException(401, "The API key is not this trial's. Send context.endpoint.api_key.")


async def _read_body(http: starlette.requests.Request) -> bytes:
    body = bytearray()
    # All of it is taken in, or the client would see a broken connection and not the reason.
    async for chunk in http.stream():
        body += chunk if len(body) <= MOST_BYTES else b""
    if len(body) > MOST_BYTES:
        raise HTTPException(413, f"A request may have {MOST_BYTES >> 20} MiB. Send fewer images.")
    return bytes(body)


async def _unless_disconnected(http: starlette.requests.Request, call: Call) -> Reply:
    reply, disconnection = asyncio.wrap_future(call), asyncio.ensure_future(http.receive())
    either: list[asyncio.Future[Any]] = [reply, disconnection]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if disconnection.cancel():
        return reply.result()
    reply.cancel()
    call.is_abandoned = True
    raise ConnectionError("The client has stopped waiting.")


def _explain(error: Exception) -> Response:
    if isinstance(error, RunStopped):
        return _error(410, "run_stopped", str(error))
    if isinstance(error, PromptError):
        return _error(400, "context_length_exceeded" if error.too_long else "invalid_prompt", str(error))
    if isinstance(error, ValueError):
        return _error(400, "invalid_request", str(error))
    return _error(500, "server_error", repr(error))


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
