"""The shapes of a model's JSON replies: bounded in size, and described to the model from their schema."""

import json
from collections.abc import Mapping
from typing import Any

import pydantic

from pokegym_agents.language.actor import Decision
from pokegym_agents.language.asking import schema_of


class Answer(pydantic.BaseModel):
    """Cuts a `text` or `several` that runs over its bound, which beats losing the whole reply."""

    # A local model is held to the schema. A hosted one may add keys, which do no harm.
    model_config = pydantic.ConfigDict(
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        json_schema_extra={"additionalProperties": False},
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        """Models write null for what they mean to leave empty."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}

    @pydantic.field_validator("*")
    @classmethod
    def _cut(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        bounds: Any = cls.model_fields[str(info.field_name)].json_schema_extra or {}
        if "maxLength" in bounds:
            return value[: bounds["maxLength"]].rstrip()
        return value[: bounds["maxItems"]] if "maxItems" in bounds else value


def text(most: int, *, may_be_empty: bool = False) -> Any:
    if may_be_empty:
        return pydantic.Field(default="", json_schema_extra={"maxLength": most})
    return pydantic.Field(min_length=1, json_schema_extra={"maxLength": most})


def several(most: int) -> Any:
    return pydantic.Field(min_length=1, json_schema_extra={"maxItems": most})


def form_of(shape: type[pydantic.BaseModel]) -> str:
    """A skeleton of the reply. It comes from the shape, so no edit of a prompt can disagree with it."""
    schema = schema_of(shape)
    return _sketch(schema, schema.get("$defs", {}))


def _sketch(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> str:
    match schema:
        case {"$ref": path}:
            return _sketch(definitions[path.rpartition("/")[2]], definitions)
        case {"enum": values}:
            return " or ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"properties": properties}:
            keys = sorted(properties, key=lambda key: key in Decision.model_fields)
            return "{" + ", ".join(f'"{key}": {_sketch(properties[key], definitions)}' for key in keys) + "}"
        case {"items": item}:
            most = f" up to {schema['maxItems']} in all" if "maxItems" in schema else ""
            return f"[{_sketch(item, definitions)}, ...{most}]"
        case {"maxLength": most}:
            return f"a string of up to {most} characters"  # In quotes, a small model would copy it.
    return {"string": "a string", "boolean": "true or false"}.get(schema["type"], "a number")
