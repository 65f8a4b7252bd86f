"""Recording what an agent sends to its models, with a reference in place of each frame of the game."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2

from _pokegym.text import encodable
from pokegym_agents.frames import Views, images_in
from pokegym_agents.models import Image, Message, Request
from pokegym_agents.models.images import to_png
from pokegym_agents.models.spec import ModelSpec, without_keys
from pokegym_lab.analysis.calls import Vision, digest_of, pictures_in, through_jpeg
from pokegym_lab.analysis.replay import is_replayable
from pokegym_lab.families import Family
from pokegym_lab.storage.files import size_of, write_whole
from pokegym_lab.storage.request_log import Picture, RequestLog, SentMessage, SentRequest, read_requests
from pokegym_lab.storage.trial_folder import TrialFolder

MOST_PICTURE_BYTES = 20_000_000
"""The room that a trial has for pictures that cannot be rebuilt."""
_QUALITIES = (75, 95, 90, 85, 80, 70, 60, 50, 100)
"""Those at which a frame is looked for in a JPEG. Pillow's default comes first, and then OpenCV's."""


class RequestRecorder:
    """Writes one trial's requests.zst. Until it is opened, it records nothing."""

    def __init__(self) -> None:
        self._log: RequestLog | None = None
        self._episode: int | None = None
        self._step: int | None = 0
        self._known: dict[str, Picture] = {}
        self._look: Callable[[], Views] = dict
        """Makes the latest observation's pictures known, and returns them."""
        self._lock = threading.Lock()

    def open(self, folder: TrialFolder, is_kept: Callable[[int], bool]) -> None:
        """Begin to record, and drop the requests of any episode that is to be played again."""
        self._log = RequestLog(folder.requests_path, is_kept)
        kept = read_requests(folder.requests_path, is_kept)
        self._folder, self._known = folder, {each.digest: each for sent in kept for each in sent.pictures}
        self._room = MOST_PICTURE_BYTES - sum(map(size_of, folder.pictures_path.glob("*.png")))

    def close(self) -> None:
        with self._lock:
            log, self._log = self._log, None
        if log:
            log.close()

    @contextmanager
    def during(self, episode: int | None) -> Iterator[None]:
        """File requests under this episode. With None, what is played is a repeat, and is left out."""
        outer, self._episode, self._step = self._episode, episode, 0
        try:
            yield
        finally:
            self._episode, self._step, self._look = outer, 0, dict

    def saw(self, observation: Any, step: int, number: int, family: Family, vision: Vision) -> None:
        """Hear what the game shows after `step` decisions, which came to `number` primitive actions."""
        self._step, episode = step, self._episode
        if not self._log or episode is None or not is_replayable(family):
            return

        @functools.cache  # A second look would take what the agent has drawn on a frame for the game's.
        def look() -> Views:
            views = pictures_in(observation, family, vision)
            for view, image in views.items():
                if (digest := digest_of(image)) not in self._known:
                    self._known[digest] = Picture(
                        digest=digest, size=_size(image), frame=(episode, number, view)
                    )
            return views

        self._look = look
        if images_in(observation):  # Any of them may be sent later. A drawing is made only if need be.
            look()

    def learning(self) -> None:
        self._step = None

    def record(self, key: str, spec: ModelSpec, request: Request, error: str = "") -> None:
        with self._lock:
            if not self._log or self._episode is None:
                return
            sent = SentRequest(
                episode=self._episode,
                step=self._step,
                key=key,
                error=error,
                model=spec.name,
                role=request.role,
                tile=spec.tile,
                json_schema=dict(request.schema) if request.schema and spec.is_local else None,
                response_format=request.response_format,
                tools=request.tools,
                system=encodable(request.system),
                messages=list(map(self._message, request.messages)),
            )
            self._log.add(without_keys(sent.model_dump_json(exclude_defaults=True), spec))

    def _message(self, message: Message) -> SentMessage:
        parts = [encodable(part) if isinstance(part, str) else self._refer_to(part) for part in message.parts]
        return SentMessage(
            role=message.role, parts=parts, tool_calls=message.tool_calls, call_id=message.call_id
        )

    def _refer_to(self, image: Image) -> Picture:
        digest = digest_of(image)
        views = {} if digest in self._known else self._look()
        if digest not in self._known:
            picture = Picture(digest=digest, size=_size(image))
            self._known[digest] = self._as_jpeg(picture, image, views) or self._store(picture, image)
        return self._known[digest]

    def _as_jpeg(self, picture: Picture, image: Image, views: Views) -> Picture | None:
        """Find a view that the agent's own client has sent as a JPEG."""
        if not (alike := [view for view in views.values() if view.shape == image.shape]):
            return None
        nearest = min(alike, key=lambda view: cv2.norm(view, image, cv2.NORM_L1))
        frame = known.frame if (known := self._known.get(digest_of(nearest))) else None
        quality = next((each for each in _QUALITIES if (through_jpeg(nearest, each) == image).all()), None)
        return picture.model_copy(update={"frame": frame, "quality": quality}) if frame and quality else None

    def _store(self, picture: Picture, image: Image) -> Picture:
        if self._room > 0 and not (path := self._folder.picture_path(picture.digest)).exists():
            write_whole(path, to_png(image))
            self._room -= size_of(path)
        return picture


def _size(image: Image) -> tuple[int, int]:
    return image.shape[1], image.shape[0]
