"""SigLIP2, which puts text and images into one space."""

import functools
import hashlib
import logging
from typing import Any, Self

import torch
import transformers
from torch import Tensor
from torch.nn.functional import normalize

from pokegym_agents.errors import SetupError
from pokegym_agents.models import Image

_CACHED = 4096
"""How many embeddings of each kind are cached, at 3 KB each."""


class Encoder:
    """Embeds texts and images as unit vectors, and caches them, since candidates share most parts."""

    def __init__(self, name: str) -> None:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        # SigLIP2's files leave two unused token ids at CLIP's values, which transformers warns of.
        logging.getLogger("transformers.configuration_utils").setLevel(logging.ERROR)
        try:
            self._model: Any = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
            self._processor: Any = transformers.AutoProcessor.from_pretrained(name)  # type: ignore[no-untyped-call]
            self._tokens: int = self._model.config.text_config.max_position_embeddings
        except (OSError, ValueError, ImportError, AttributeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SetupError(
                f"The encoder {name} could not be loaded. Name a SigLIP model or its folder. {cause}"
            ) from error
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")
        self.width: int = self._model.config.vision_config.hidden_size
        self._images: dict[tuple[tuple[int, ...], bytes], Tensor] = {}
        self.text = functools.lru_cache(_CACHED)(self._text)

    def __deepcopy__(self, memo: object) -> Self:
        """It never learns, so the copies of an agent can share it."""
        return self

    @torch.no_grad()
    def _text(self, text: str) -> Tensor:
        """SigLIP2 reads 64 tokens, so a longer text is the mean of its pieces, weighted by their length."""
        pieces = self._processor.tokenizer(
            text.lower(),  # It was trained on lower case, padded to the full length.
            padding="max_length",
            max_length=self._tokens,
            truncation=True,
            return_overflowing_tokens=True,
            return_attention_mask=True,
            return_tensors="pt",
        ).to(self._model.device)
        embeddings = normalize(self._model.get_text_features(input_ids=pieces.input_ids).pooler_output)
        return normalize(pieces.attention_mask.sum(1).float() @ embeddings, dim=0).cpu()

    def image(self, image: Image) -> Tensor:
        key = image.shape, hashlib.sha256(image.tobytes()).digest()
        if key not in self._images:
            if len(self._images) == _CACHED:
                del self._images[next(iter(self._images))]
            self._images[key] = self._image(image)
        return self._images[key]

    @torch.no_grad()
    def _image(self, image: Image) -> Tensor:
        inputs = self._processor.image_processor(
            image, input_data_format="channels_last", return_tensors="pt"
        )
        embeddings = self._model.get_image_features(**inputs.to(self._model.device)).pooler_output
        return normalize(embeddings)[0].cpu()


@functools.lru_cache(maxsize=1)
def load_encoder(name: str) -> Encoder:
    """Return the encoder of that id or folder. One copy serves every trial in a process."""
    return Encoder(name)
