"""One episode's model calls, as web/viewer.js shows them."""

from pokegym_agents.models import Part
from pokegym_lab.analysis.calls import calls_in, digest_of, load_pictures
from pokegym_lab.analysis.replay import StoredEpisode
from pokegym_lab.data_urls import data_url, pack
from pokegym_lab.reporting.calls import as_sent_file, call_blocks, title_of
from pokegym_lab.storage.trial_folder import TrialFolder


def pack_calls(played: StoredEpisode, *, with_pictures: bool) -> str:
    """Return the packed calls, or nothing if there are none. A part that recurs is held only once."""
    folder = TrialFolder(played.folder)
    if not (calls := calls_in(folder, played.number)):
        return ""
    pictures = load_pictures(folder, calls) if with_pictures else {}
    indices: dict[object, int] = {}
    pieces: list[dict[str, str]] = []

    def index_of(part: Part, model: str) -> int:
        key = part if isinstance(part, str) else (digest_of(part), model)
        if key not in indices:
            indices[key] = len(pieces)
            pieces.append(_piece(part, model))
        return indices[key]

    described = [
        {
            "step": call.sent.step,
            "title": title_of(call),
            "blocks": [
                (heading, [index_of(part, call.sent.model) for part in parts])
                for heading, parts in call_blocks(call, pictures)
            ],
        }
        for call in calls
    ]
    return pack({"calls": described, "pieces": pieces})


def _piece(part: Part, model: str) -> dict[str, str]:
    if isinstance(part, str):
        return {"text": part}
    content, kind = as_sent_file(part, model)
    return {"picture": data_url(content, f"image/{kind}")}
