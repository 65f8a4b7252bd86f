"""The study over HTTP."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from pokegym_agents import SetupError
from pokegym_lab.families.base import WEB
from pokegym_lab.storage.study_folder import Answer, Move
from pokegym_lab.study.service import Session, StudyService

MAX_BODY = 1024
_YEAR = 365 * 24 * 3600
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_HANDED_OVER = (
    "Nothing was changed, because this browser has been handed over to someone else. To withdraw, send the "
    "participant code below to the researcher."
)
_Whole = Annotated[int, Body(embed=True, strict=True)]
_Seconds = Annotated[float, Body(ge=0, le=_YEAR)]
_Confirmed = Annotated[Literal[True], Body(embed=True)]
"""A body in JSON is something that no form on another site can send."""


def make_app(service: StudyService) -> FastAPI:
    app, cookie = FastAPI(openapi_url=None), f"pokegym-{service.study.id}"

    def apply(request: Request, change: Callable[[Session], None]) -> dict[str, Any]:
        if not (secret := request.cookies.get(cookie)):
            raise HTTPException(400, "This study needs a cookie. Allow cookies for it, and reload the page.")
        with service.receive(secret) as session:
            if (shown := request.query_params.get("participant")) and shown != session.code:
                raise HTTPException(409, _HANDED_OVER)
            change(session)
            return session.view()

    def greet(request: Request, response: Response, secret: str | None) -> dict[str, Any]:
        # The secret is handed out before consent, so that a second "I agree" finds the same participant.
        secret = secret or secrets.token_urlsafe(32)
        response.set_cookie(cookie, secret, _YEAR, secure=request.url.scheme == "https", httponly=True)
        with service.receive(secret) as session:
            return session.view()

    @app.get("/api/view")
    def view(request: Request, response: Response) -> dict[str, Any]:
        return greet(request, response, request.cookies.get(cookie))

    @app.post("/api/leave")
    def leave(request: Request, response: Response, confirmed: _Confirmed) -> dict[str, Any]:
        return greet(request, response, None)

    @app.post("/api/consent")
    def consent(request: Request, confirmed: _Confirmed) -> dict[str, Any]:
        return apply(request, Session.consent)

    @app.post("/api/answer")
    def answer(request: Request, answer: Annotated[Answer, Body(embed=True)]) -> dict[str, Any]:
        return apply(request, lambda session: session.answer(answer))

    @app.post("/api/begin")
    def begin(request: Request, game: _Whole) -> dict[str, Any]:
        return apply(request, lambda session: session.begin(game))

    @app.post("/api/move")
    def move(
        request: Request, game: _Whole, turn: _Whole, action: _Whole, seconds: _Seconds
    ) -> dict[str, Any]:
        return apply(request, lambda session: session.move(game, turn, Move(action=action, seconds=seconds)))

    @app.post("/api/withdraw")
    def withdraw(request: Request, confirmed: _Confirmed) -> dict[str, Any]:
        return apply(request, Session.withdraw)

    app.mount("/boards", StaticFiles(directory=WEB))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("web"), html=True))
    app.add_exception_handler(RequestValidationError, _refuse)
    app.middleware("http")(_add_headers)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    """Refuse a request. FastAPI's own reply quotes the input, and fails on one such as NaN."""
    return JSONResponse({"detail": "The request was not understood. Reload the page."}, 422)


async def _add_headers(request: Request, reply: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await reply(request)
    response.headers.update(_HEADERS)
    return response


def listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return socket.create_server((address, port), family=family)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {address}, port {port}: {error.strerror}. Give another --host or --port."
        ) from error


def serve(service: StudyService, listener: socket.socket) -> None:
    # An access log would tie participants to their addresses.
    config = uvicorn.Config(
        make_app(service), access_log=False, log_level="warning", timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listener])
