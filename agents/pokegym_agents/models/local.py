"""The back end for Hugging Face models in this process, with decoding held to a JSON schema."""

import sys
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import jinja2
import llguidance.hf
import PIL.Image
import torch
import transformers

from pokegym_agents.errors import SetupError
from pokegym_agents.models.errors import ModelError, PromptError
from pokegym_agents.models.interface import Reply, Request, Usage
from pokegym_agents.models.messages import Message
from pokegym_agents.models.spec import LOCAL_REPLY_LIMIT
from pokegym_agents.models.thinking import has_markers, left_open
from pokegym_agents.seeding import seeded_torch

_TEMPLATE_END = 16
"""How many tokens at the end of a prompt are searched for thinking that a chat template has begun."""
_LOOP_BYTES, _LOOP_COMPRESSION = 1000, 4
"""The end of a reply is a loop if it compresses this well. Prose of that length shrinks to about half."""
_SETTINGS = {"top_p", "stop_sequences", "seed"}
"""The `Request.settings` that a local model obeys."""


class LocalBackend:
    """A chat model, with or without vision. It decodes greedily unless a temperature is asked for."""

    def __init__(self, name: str, dtype: str | None) -> None:
        self._name = f"local:{name}"
        try:
            config = transformers.AutoConfig.from_pretrained(name)
            self._sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            loader = (
                transformers.AutoModelForImageTextToText if self._sees else transformers.AutoModelForCausalLM
            )
            # A processor with no bfloat16 instructions reads a prompt seven times as fast in float32.
            usual = "auto" if torch.cuda.is_available() else "float32"
            self._model: Any = loader.from_pretrained(name, dtype=dtype or usual)
            self._processor: Any = transformers.AutoProcessor.from_pretrained(name)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SetupError(
                f"{self._name} could not be loaded. It must be a Hugging Face id or a model's folder. {cause}"
            ) from error
        if not self._processor.chat_template:
            raise SetupError(f"{self._name} has no chat template. Choose an instruction-tuned model.")
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")
        if self._sees and hasattr(self._processor.image_processor, "do_image_splitting"):
            # Tiling scales each small frame up into a dozen crops, which show nothing more.
            self._processor.image_processor.do_image_splitting = False
        self._tokenizer = self._processor.tokenizer if self._sees else self._processor
        self._vocabulary = llguidance.hf.from_tokenizer(
            self._tokenizer,
            n_vocab=max(config.get_text_config().vocab_size, len(self._tokenizer)),
            eos_token=self._model.generation_config.eos_token_id,
        )
        self._context = getattr(config.get_text_config(), "max_position_embeddings", None) or sys.maxsize
        self._has_system_role = self._keeps_system_text()
        self._busy = threading.Lock()  # A tokeniser takes one thread at a time.

    def complete(self, request: Request) -> Reply:
        has_tools = request.tools or any(message.tool_calls for message in request.messages)
        if lacking := "tools" if has_tools else " or ".join(sorted(request.settings.keys() - _SETTINGS)):
            raise ModelError(
                f"{self._name} takes no {lacking} in this process. Serve it with vLLM or `transformers "
                "serve`, and name it as openai:NAME with --base-url."
            )
        with self._busy:
            return _up_to_a_stop(self._complete(request), request.settings.get("stop_sequences", ()))

    def _complete(self, request: Request) -> Reply:
        shown = request if self._has_system_role else request.without_system_role()
        inputs = self._processor.apply_chat_template(
            self._chat(shown),
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device)
        prompt = inputs["input_ids"][0].tolist()
        if (room := self._context - len(prompt)) < 1:
            raise PromptError(
                f"A prompt of {len(prompt):,} tokens is longer than the context of {self._name}, "
                f"which holds {self._context:,}.",
                too_long=True,
            )
        limit = min(request.max_tokens or LOCAL_REPLY_LIMIT, room)
        tokens = self._generate(inputs, request, limit)[len(prompt) :]
        truncated = tokens[-1] not in self._vocabulary.eos_tokens
        # Under a schema the model goes straight to its answer, whatever the template has begun.
        opening = "" if request.reply_schema else left_open(self._tokenizer.decode(prompt[-_TEMPLATE_END:]))
        text = opening + self._decode(tokens if truncated else tokens[:-1])
        return Reply(
            text=text,
            usage=Usage(calls=1, input_tokens=len(prompt), output_tokens=len(tokens), cost_usd=0.0),
            truncated=truncated,
            parameters={"max_tokens": limit, "temperature": request.temperature or 0},
            cut_by=_cause_of_cut(text, fills_context=limit == room) if truncated else None,
        )

    def _generate(self, inputs: Any, request: Request, limit: int) -> list[int]:
        settings = request.settings
        top_p = {"top_p": settings["top_p"]} if "top_p" in settings else {}
        sampling = {"temperature": request.temperature, **top_p} if request.temperature else {}
        constraints = [_SchemaMask(self._vocabulary, schema)] if (schema := request.reply_schema) else []
        try:
            with seeded_torch(settings.get("seed", request.seed)):
                output = self._model.generate(
                    **inputs,
                    max_new_tokens=limit,
                    logits_processor=constraints,
                    stop_strings=settings.get("stop_sequences"),
                    tokenizer=self._tokenizer,
                    do_sample=bool(sampling),
                    **sampling,
                )
        except RuntimeError as error:  # Running out of memory, above all.
            raise ModelError(f"{self._name} failed: {error}") from error
        return list(output[0].tolist())

    def _decode(self, tokens: list[int]) -> str:
        """Return the text without special tokens, unless they mark the thinking."""
        whole = self._tokenizer.decode(tokens, skip_special_tokens=False)
        return str(whole if has_markers(whole) else self._tokenizer.decode(tokens, skip_special_tokens=True))

    def _keeps_system_text(self) -> bool:
        """Whether the chat template has a system role. One without it raises, or leaves the text out."""
        probe = Request("Rules of the game.", (Message.user("Hello."),))
        with suppress(jinja2.TemplateError):
            return probe.system in self._processor.apply_chat_template(self._chat(probe), tokenize=False)
        return False

    def _chat(self, request: Request) -> list[dict[str, Any]]:
        turns = [("system", (request.system,))] if request.system else []
        return [
            {"role": role, "content": self._content(parts)}
            for role, parts in [*turns, *((each.role, each.parts) for each in request.messages)]
        ]

    def _content(self, parts: tuple[Any, ...]) -> str | list[dict[str, Any]]:
        if self._sees:
            return [
                {"type": "text", "text": self._without_image_token(part)}
                if isinstance(part, str)
                else {"type": "image", "image": PIL.Image.fromarray(part)}
                for part in parts
            ]
        if not all(isinstance(part, str) for part in parts):
            raise ModelError(
                f"{self._name} reads only text and was sent images. Choose a vision-language model."
            )
        return "".join(parts)

    def _without_image_token(self, text: str) -> str:
        # A model can spell out the placeholder. Quoted back to it, that would promise one image too many.
        return text.replace(str(getattr(self._processor, "image_token", "<image>")), "image")


def _up_to_a_stop(reply: Reply, stops: Sequence[str]) -> Reply:
    """Return the reply without the stop sequence that ended it, if one did, as a server would."""
    ends = [reply.text.index(stop) for stop in stops if stop in reply.text]
    return replace(reply, text=reply.text[: min(ends)], truncated=False, cut_by=None) if ends else reply


def _cause_of_cut(text: str, *, fills_context: bool) -> Literal["model", "loop"] | None:
    end = text.encode()[-_LOOP_BYTES:]
    if len(end) > _LOOP_COMPRESSION * len(zlib.compress(end)):
        return "loop"
    return "model" if fills_context else None


class _SchemaMask(transformers.LogitsProcessor):
    """Rules out, at each position of one reply, every token that would break the schema."""

    def __init__(self, vocabulary: llguidance.LLTokenizer, schema: Mapping[str, Any]) -> None:
        # With free whitespace a small model can fill its whole allowance with blank lines.
        layout: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        # pydantic writes a tagged union as oneOf, which llguidance takes only if it may read it as anyOf.
        grammar = llguidance.LLMatcher.grammar_from_json_schema(dict(schema), layout, {"coerce_one_of": True})
        self._matcher = llguidance.LLMatcher(vocabulary, grammar, log_level=0)
        if self._matcher.is_error():
            raise ValueError(f"This JSON schema cannot be enforced: {self._matcher.get_error()}")
        self._started = False

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        if self._started:
            self._matcher.consume_token(int(input_ids[0, -1]))
        self._started = True
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        return scores.masked_fill(allowed[: scores.shape[-1]].to(scores.device) == 0, -torch.inf)
