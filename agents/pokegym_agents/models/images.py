"""Images as the files in which they travel to a model."""

import base64

import cv2

from pokegym_agents.models.messages import Image

_JPEG_QUALITY = 90  # High enough to keep dialogue and shop signs legible.


def to_jpeg(image: Image, quality: int = _JPEG_QUALITY) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def to_png(image: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


def image_url(image: Image) -> str:
    """Return an RGB image as a data URL with every pixel, which is how a model's SDK takes one."""
    return f"data:image/png;base64,{base64.b64encode(to_png(image)).decode()}"
