"""One episode as a page or a film."""

import io
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import PIL.Image

from pokegym_agents import SetupError
from pokegym_agents.models import Image
from pokegym_lab.analysis.replay import StoredEpisode
from pokegym_lab.data_urls import pack
from pokegym_lab.reporting.page.calls import pack_calls
from pokegym_lab.reporting.page.replays import describe_episode, try_frames, views_in
from pokegym_lab.reporting.page.templates import render
from pokegym_lab.storage.files import write_whole

_NARROWEST = 384
"""Smaller frames are enlarged, since players and slides would blur them."""
_MOST_FRAMES = 5000
_LAST_FRAME_SECONDS = 2


def write_episode(played: StoredEpisode, path: Path) -> None:
    makers = {".html": _page, ".gif": _gif, ".mp4": _mp4}
    if path.suffix.lower() not in makers:
        raise SetupError(f"Cannot tell the format of {path}. End its name with .html, .gif or .mp4.")
    if (count := len(played.record.primitive_actions)) > _MOST_FRAMES:
        raise SetupError(f"It has {count:,} steps, and the limit is {_MOST_FRAMES:,}. Use `Results.replay`.")
    write_whole(path, makers[path.suffix.lower()](played))


def _page(played: StoredEpisode) -> bytes:
    frames, fault = try_frames(played, small=False) if played.family.viewer_needs_frames else ("", "")
    replay = pack(describe_episode(played) | {"no_frames": fault})
    calls = pack_calls(played, with_pictures=True)
    return render("episode.html", played=played, replay=replay, frames=frames, calls=calls).encode(
        errors="replace"
    )


def _gif(played: StoredEpisode) -> bytes:
    first, *rest = (PIL.Image.fromarray(frame).quantize() for frame in _frames(played))
    durations = [1000 // played.family.frame_rate] * len(rest) + [1000 * _LAST_FRAME_SECONDS]
    file = io.BytesIO()
    first.save(
        file, "gif", save_all=True, append_images=rest, duration=durations if rest else durations[0], loop=0
    )
    return file.getvalue()


def _mp4(played: StoredEpisode) -> bytes:
    frames = _frames(played)
    first = next(frames)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "film.mp4")
        # OpenCV's wheels have no H.264 encoder.
        writer = cv2.VideoWriter(
            str(path), cv2.VideoWriter.fourcc(*"mp4v"), played.family.frame_rate, first.shape[1::-1]
        )
        try:
            for frame in itertools.chain([first], frames):
                writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        finally:
            writer.release()
        return path.read_bytes()


def _frames(played: StoredEpisode) -> Iterator[Image]:
    for observation in played.observations():
        if not (views := views_in(observation, played)):
            raise SetupError("This episode was played without pictures. Write an .html file instead.")
        frame = next(iter(views.values()))
        scale = -(-_NARROWEST // frame.shape[1])
        yield frame.repeat(scale, axis=0).repeat(scale, axis=1)
