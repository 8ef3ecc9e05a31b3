"""A model's parameters are its dataclass's fields. Their types say which values are valid."""

import re
from dataclasses import fields
from functools import cache
from typing import Any, get_args, get_type_hints

import msgspec

from mudserver.common.errors import UserError


def checked_parameter(cls: type, name: str, value: object) -> Any:
    model = re.sub(r"\B([A-Z])", r"-\1", cls.__name__).lower()  # as a spec spells it
    types = _parameter_types(cls)
    if name not in types:
        valid = ", ".join(types) or "none"
        raise UserError(f"{model} has no parameter {name!r}; its parameters are: {valid}")
    try:
        return msgspec.convert(value, types[name], strict=False)
    except msgspec.ValidationError as error:
        valid = _valid_values(types[name]) or f"valid ({error})"
        raise UserError(f"{model}'s {name} must be {valid}; got {value!r}") from None


@cache
def _parameter_types(model: type) -> dict[str, Any]:
    hints = get_type_hints(model, include_extras=True)
    return {field.name: hints[field.name] for field in fields(model)}


def _valid_values(hint: Any) -> str | None:
    """Describe a parameter's type: an Annotated one by its description, a Literal by its words."""
    parts = get_args(hint)
    if parts and isinstance(parts[-1], msgspec.Meta):
        return parts[-1].description
    return " or ".join(map(str, parts))
