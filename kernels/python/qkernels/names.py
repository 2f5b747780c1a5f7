"""From a name, a torch dtype or a format's `text` to the format."""

from __future__ import annotations

import ast
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Mapping, Union

from .formats import (
    FLOAT_SPELLINGS,
    NAMED_FLOATS,
    Block,
    Fixed,
    Float,
    Format,
    Posit,
    Table,
    spelling_of,
)
from .scaled_formats import MXFP4, MXFP8_E4M3, NAMED_SCALED, SCALED, Scaled

if TYPE_CHECKING:
    import torch

FormatLike = Union[Format, str, "torch.dtype"]
FORMAT_CLASSES = (Float, Fixed, Block, Posit, Table, *SCALED)
NAMED_FORMATS: Mapping[str, Float | Scaled] = MappingProxyType({**NAMED_FLOATS, **NAMED_SCALED})

_SPELLINGS: dict[str, Format] = {
    **FLOAT_SPELLINGS,
    **NAMED_SCALED,
    "mxfp8": MXFP8_E4M3,
    "mxfp4_e2m1": MXFP4,
}
_CLASSES_BY_NAME = {one.__name__: one for one in FORMAT_CLASSES}


def find_format(format: FormatLike) -> Format:
    if isinstance(format, FORMAT_CLASSES):
        return format
    name = spelling_of(format)
    if name not in _SPELLINGS:
        raise ValueError(f"no format is named {name!r}; there are {', '.join(NAMED_FORMATS)}")
    if name.startswith("int") and not isinstance(format, str):
        raise ValueError(
            f"{format} says nothing of scales; say {name!r} for groups of 32, or use Grouped"
        )
    return _SPELLINGS[name]


def name_of(format: Format) -> str:
    """For people to read. A format with no name gives its `text`."""
    return next((name for name, one in NAMED_FORMATS.items() if one == format), format.text)


def parse_format(text: str) -> Format:
    """Takes a name too. Only literals are read, so the text may come from anybody's file."""
    if "(" not in text:
        return find_format(text)
    try:
        format: Format = _evaluate(ast.parse(text, mode="eval").body)
        return find_format(format)
    except (SyntaxError, TypeError, ValueError, RecursionError, MemoryError) as error:
        raise ValueError(f"{text[:200]!r} describes no format: {error}") from None


def _evaluate(node: ast.expr) -> Any:
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node)
    name = getattr(node.func, "id", None)
    if name not in _CLASSES_BY_NAME:
        raise ValueError(f"the classes are {', '.join(_CLASSES_BY_NAME)}")
    keywords = {str(keyword.arg): _evaluate(keyword.value) for keyword in node.keywords}
    return _CLASSES_BY_NAME[name](*map(_evaluate, node.args), **keywords)
