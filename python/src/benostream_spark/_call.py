"""The one message that the package sends, through Py4J and over Connect alike."""

from array import array
from collections.abc import Callable
from functools import cache
from typing import Any
from zipfile import ZipFile

from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory

from ._jars import jar_path
from ._values import plain


class Embedded:
    """A DataFrame or a Column among a call's arguments."""

    def __init__(self, field: str, value: Any) -> None:  # noqa: ANN401
        self.field = field
        self.value = value


class Call:
    """A name and its arguments. None counts as left out."""

    def __init__(self, name: str, /, *positional: object, **named: object) -> None:
        self.name = name
        self._message = _call_type()(name=name)
        self._embedded: list[tuple[Any, Embedded]] = []
        for parameter, value in [*(("", value) for value in positional), *named.items()]:
            if isinstance(value, Embedded):
                self._embedded.append((len(self._message.arguments), value))
                self._message.arguments.add(name=parameter)
            elif value is not None:
                self._message.arguments.add(name=parameter, **self._field(parameter, value))

    @property
    def inputs(self) -> list[Any]:
        """The DataFrames and Columns, in order."""
        return [embedded.value for _, embedded in self._embedded]

    def pack(self, serialize: Callable[[Any], bytes]) -> any_pb2.Any:
        message = type(self._message)()
        message.CopyFrom(self._message)
        for position, embedded in self._embedded:
            setattr(message.arguments[position], embedded.field, serialize(embedded.value))
        packed = any_pb2.Any()
        packed.Pack(message)
        return packed

    def _field(self, parameter: str, given: object) -> dict[str, object]:
        if isinstance(given, array):
            return {"numbers" if given.typecode == "d" else "integers": {"values": given}}
        match value := plain(given):
            case str():
                return {"text": value}
            case bool():
                return {"flag": value}
            case int():
                return {"integer": value}
            case float():
                return {"number": value}
            case dict():
                return {"options": {"values": value}}
            case list() if all(isinstance(item, str) for item in value):
                return {"texts": {"values": value}}
        raise TypeError(
            f"{self.name} cannot take this {type(given).__name__} for {parameter or 'an argument'}."
            " Give a string, a number, or a list of strings"
        )


@cache
def _call_type() -> type[Any]:
    """From the jar's descriptor, since generated code would fit only some protobuf versions."""
    with ZipFile(jar_path()) as jar:
        schema = descriptor_pb2.FileDescriptorSet.FromString(jar.read("benostream/v1/call.binpb"))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema.file[0])
    call: type[Any] = message_factory.GetMessageClass(
        pool.FindMessageTypeByName("benostream.v1.Call")
    )
    return call
