"""Turns what users give into the values of a call."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any, SupportsFloat, SupportsIndex

Vector = Iterable[SupportsFloat]
Option = str | int | float | bool | None


def plain(value: object) -> object:
    """NumPy's arrays and scalars as Python's own."""
    # By its type, since a Column has every attribute.
    return getattr(type(value), "tolist", lambda same: same)(value)


def numbers(name: str, values: Vector) -> "array[float]":
    return _packed("d", f"{name} is not a vector. Give a flat list or array of numbers", values)


def integers(name: str, values: Iterable[SupportsIndex]) -> "array[int]":
    return _packed("q", f"{name} needs 64-bit integers. Give a flat list or array of them", values)


def _packed(type_code: str, complaint: str, values: Any) -> "array[Any]":  # noqa: ANN401
    if isinstance(values, str | bytes | Mapping):
        raise TypeError(complaint)
    if hasattr(type(values), "toArray"):  # Spark ML's Vector, dense or sparse
        values = values.toArray()
    try:
        return array(type_code, values.tolist() if hasattr(values, "tolist") else list(values))
    except (TypeError, OverflowError) as error:
        raise TypeError(complaint) from error


def names(values: str | Iterable[str]) -> list[str]:
    """A string is one name, and not its characters."""
    return [values] if isinstance(values, str) else list(values)


def column_list(columns: str | Iterable[str]) -> str:
    """A string is SQL's own list, which may name fields inside structs."""
    return columns if isinstance(columns, str) else ",".join(map(quote, columns))


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def option_texts(options: Mapping[str, Option]) -> dict[str, str]:
    """None counts as left out."""
    texts = {}
    for name, given in options.items():
        value = plain(given)
        if isinstance(value, str | int | float):
            texts[name] = str(value).lower() if isinstance(value, bool) else str(value)
        elif value is not None:
            raise TypeError(
                f"The option {name} is a {type(value).__name__}. Give a string, number or bool"
            )
    return texts
