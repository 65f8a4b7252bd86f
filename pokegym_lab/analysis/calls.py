"""The model calls of one stored episode, with their pictures rebuilt from its seed and actions."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
import numpy as np
import xxhash

from pokegym_agents import SetupError
from pokegym_agents.configuration.vision import Pipeline, enhance
from pokegym_agents.frames import Views, images_in
from pokegym_agents.models import Image, Message, Reply, Request
from pokegym_agents.models.images import to_jpeg
from pokegym_agents.models.loading import tiled
from pokegym_lab.analysis.replay import StoredEpisode, open_episode
from pokegym_lab.families import Family
from pokegym_lab.storage.logs import read_calls
from pokegym_lab.storage.request_log import Picture, SentRequest, read_requests
from pokegym_lab.storage.trial_folder import TrialFolder

Vision = Sequence[Mapping[str, Pipeline]]
Pictures = Mapping[str, Image | str]
"""By digest, each picture or else the reason that it is missing."""
_Frames = dict[int, list[tuple[str, Picture]]]
"""The views that are wanted of one episode, by the number of primitive actions before them."""


class ModelCall(NamedTuple):
    """One request, and its reply if it had one."""

    sent: SentRequest
    reply: Reply | None

    def request(self, pictures: Pictures) -> Request:
        """Return the request as it was sent, with a remark in place of any picture that is missing."""

        def shown(picture: Picture) -> Image | str:
            found = pictures.get(picture.digest, "")
            return f"[{describe_size(*picture.size)}{found}]" if isinstance(found, str) else found

        sent = self.sent
        messages = tuple(
            Message(
                each.role,
                tuple(part if isinstance(part, str) else shown(part) for part in each.parts),
                each.tool_calls,
                each.call_id,
            )
            for each in sent.messages
        )
        return Request(
            sent.system,
            tiled(messages) if sent.tile else messages,
            sent.json_schema,
            role=sent.role,
            tools=sent.tools,
            response_format=sent.response_format,
        )


def describe_size(width: int, height: int) -> str:
    return f"picture of {width}x{height}"


def calls_in(folder: TrialFolder, episode: int) -> list[ModelCall]:
    sent = list(read_requests(folder.requests_path, episode.__eq__))
    replies = {call.key: call.reply for call in read_calls(folder.calls_path)} if sent else {}
    return [ModelCall(each, None if each.error else replies.get(each.key)) for each in sent]


def digest_of(image: Image) -> str:
    return xxhash.xxh3_64(np.ascontiguousarray(image).data, seed=image.shape[1]).hexdigest()


def pictures_in(observation: Any, family: Family, vision: Vision) -> Views:
    """Return the pictures that an observation gives an agent, before and after its visual pipelines."""
    plain = enhanced = images_in(observation) or images_in(family.draw(observation))
    for pipelines in vision:
        enhanced = enhance(pipelines, enhanced)
    return {**plain, **{f"enhanced {view}": image for view, image in enhanced.items() if vision}}


def through_jpeg(image: Image, quality: int) -> Image:
    file = np.frombuffer(to_jpeg(image, quality), np.uint8)
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), np.uint8)


def load_pictures(folder: TrialFolder, calls: Iterable[ModelCall]) -> Pictures:
    """Rebuild or read the calls' pictures. One whose pixels are not those that were sent is left out."""
    wanted = {picture for call in calls for picture in call.sent.pictures}
    finished = folder.count_episodes()
    found: dict[str, Image | str] = {each.digest: _missing(each, finished) for each in wanted}
    for picture, image in itertools.chain(_stored(folder, wanted), _rebuilt(folder, wanted)):
        if digest_of(image) == picture.digest:
            found[picture.digest] = image
    return found


def _missing(picture: Picture, finished_episodes: int) -> str:
    if not picture.frame:
        return ", which is no frame of the game and was not stored"
    is_finished = picture.frame[0] < finished_episodes
    return ", which the game no longer draws" if is_finished else ", to be rebuilt once its episode has ended"


def _stored(folder: TrialFolder, wanted: set[Picture]) -> Iterator[tuple[Picture, Image]]:
    for picture in wanted:
        if not picture.frame and (path := folder.picture_path(picture.digest)).is_file():
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
            if image is not None:
                yield picture, np.asarray(image, np.uint8)


def _rebuilt(folder: TrialFolder, wanted: set[Picture]) -> Iterator[tuple[Picture, Image]]:
    places: dict[int, _Frames] = {}
    for picture in wanted:
        if picture.frame:
            episode, number, view = picture.frame
            places.setdefault(episode, {}).setdefault(number, []).append((view, picture))
    for episode, frames in places.items():
        with suppress(SetupError):
            yield from _drawn_again(open_episode(folder.path, episode), frames)


def _drawn_again(played: StoredEpisode, frames: _Frames) -> Iterator[tuple[Picture, Image]]:
    for number, observation in enumerate(itertools.islice(played.observations(), max(frames) + 1)):
        if number not in frames:
            continue
        views = pictures_in(observation, played.family, played.record.vision)
        for view, picture in frames[number]:
            if (image := views.get(view)) is not None:
                yield picture, through_jpeg(image, picture.quality) if picture.quality else image.copy()
