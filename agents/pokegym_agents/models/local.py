"""Hugging Face models that run in this process, with decoding held to a JSON schema."""

from collections.abc import Mapping
from typing import Any

import llguidance.hf
import PIL.Image
import torch
import transformers

from pokegym_agents.errors import ModelError, SetupError
from pokegym_agents.models.interface import Reply, Request, Usage
from pokegym_agents.seeding import seeded_torch

_DEFAULT_MAX_TOKENS = 1024


class LocalBackend:
    """A chat model, with or without vision. It decodes greedily unless a temperature is asked for."""

    def __init__(self, name: str) -> None:
        self._name = f"local:{name}"
        try:
            config = transformers.AutoConfig.from_pretrained(name)
            self._sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            loader = (
                transformers.AutoModelForImageTextToText if self._sees else transformers.AutoModelForCausalLM
            )
            # A processor with no bfloat16 instructions reads a prompt seven times as fast in float32.
            dtype = "auto" if torch.cuda.is_available() else torch.float32
            self._model: Any = loader.from_pretrained(name, dtype=dtype)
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

    def complete(self, request: Request) -> Reply:
        inputs = self._encode(request).to(self._model.device)
        limit = request.max_tokens or _DEFAULT_MAX_TOKENS
        sampling = {"temperature": request.temperature} if request.temperature else {}
        constraints = [_SchemaMask(self._vocabulary, request.schema)] if request.schema else []
        try:
            with seeded_torch(request.seed):
                output = self._model.generate(
                    **inputs,
                    max_new_tokens=limit,
                    logits_processor=constraints,
                    do_sample=bool(sampling),
                    **sampling,
                )
        except RuntimeError as error:  # Running out of memory, above all.
            raise ModelError(f"{self._name} failed: {error}") from error
        prompt_length = inputs["input_ids"].shape[1]
        tokens = output[0, prompt_length:].tolist()
        return Reply(
            text=self._tokenizer.decode(tokens, skip_special_tokens=True),
            usage=Usage(calls=1, input_tokens=prompt_length, output_tokens=len(tokens), cost_usd=0.0),
            truncated=tokens[-1] not in self._vocabulary.eos_tokens,
            parameters={"max_tokens": limit, "temperature": request.temperature or 0},
        )

    def _encode(self, request: Request) -> Any:
        turns = [("system", (request.system,))] if request.system else []
        chat = [
            {"role": role, "content": self._content(parts)}
            for role, parts in [*turns, ("user", request.parts)]
        ]
        return self._processor.apply_chat_template(
            chat, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )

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
