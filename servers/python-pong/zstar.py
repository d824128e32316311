"""A z* game server in one file: text and binary, over TCP and UDP, on one port number.

    server = zstar.Server("Hello")

    @server.on_join
    def greet(player: zstar.Player) -> None:
        player.send("hudText", 0, f"Hello, {player.name}")

    server.main()

It needs Python 3.11 and nothing else. The sections run from the bytes upwards: messages, the catalogue, text, binary,
replicas (for clients), packets, reliability, connections, TCP, UDP. The last one, players and the server, is what a
game calls.
Ids such as CONN-14 name requirements of the z* standard, version 1.
"""

from __future__ import annotations

import argparse
import asyncio
import base64
import codecs
import contextlib
import decimal
import enum
import errno
import functools
import hmac
import itertools
import json
import logging
import math
import re
import secrets
import signal
import socket
import struct
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar, cast

log = logging.getLogger("zstar")

MAX_MESSAGE = 65_536  # bytes on the wire (MSG-5)
MAX_QUEUE = 4 * 2**20  # bytes that can wait for one slow reader (CONN-38)
MAX_CONNECTIONS = 1000
MAX_REPLICA = 1_000_000  # a replica's nodes and contents, with all that the open patch has set
MAX_NAME = 24  # characters (CONN-40)
GREETING_SECONDS = 60  # long enough to type a greeting by hand (CONN-10)
CLOSING_SECONDS = 30  # for a peer to take the last messages and close its side (CONN-26, UDP-31)


# ---- Messages --------------------------------------------------------------------------------------------------------

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")
_ITEM = re.compile(r"(?:\[(?:\*|[1-9][0-9]*))?[ilfdsb]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_FLOATS = {"f": struct.Struct(">f"), "d": struct.Struct(">d")}
_INTEGERS = {
    "i": range(-2**31, 2**31),
    "l": range(-2**63, 2**63),
    "count": range(2**32),
    "address": range(2**32),
    "port": range(2**16),
}


@functools.lru_cache(maxsize=256)
def split_signature(signature: str) -> tuple[str, ...]:
    """Split "ii[3f" into ("i", "i", "[3f"). Raises ValueError if it is no signature."""
    items = tuple(_ITEM.findall(signature[:255]))
    if "".join(items) != signature or any((_fixed_length(item) or 0) > 65535 for item in items):
        raise ValueError("not a signature")
    return items


def _fixed_length(item: str) -> int | None:
    return int(item[1:-1]) if item[1:-1].isdigit() else None


def _to_float32(number: float) -> float:
    try:
        return float(_FLOATS["f"].unpack(_FLOATS["f"].pack(number))[0])
    except OverflowError:
        return math.inf


def _check_scalar(scalar: str, value: object) -> Any:
    """Return the value as a reader would get it, or raise ValueError."""
    if scalar in _INTEGERS and isinstance(value, int):
        if int(value) not in (allowed := _INTEGERS[scalar]):
            raise ValueError(f"the integer is not from {allowed[0]} to {allowed[-1]}")
        return int(value)
    if scalar in _FLOATS and isinstance(value, (int, float)):
        if not abs(value) <= sys.float_info.max or scalar == "f" and math.isinf(value := _to_float32(value)):
            raise ValueError("the number is too large, or NaN")
        return float(value)
    if scalar == "s" and isinstance(value, str):
        if _SURROGATE.search(value):
            raise ValueError("the string has a lone surrogate")
        return value
    if scalar == "b" and isinstance(value, (bytes, bytearray)):
        return bytes(value)
    raise ValueError(f"a {type(value).__name__} is no value for '{scalar}'")


def _check_item(item: str, value: object) -> Any:
    if len(item) == 1:
        return _check_scalar(item, value)
    if not isinstance(value, (list, tuple)) or _fixed_length(item) not in (None, len(value)):
        raise ValueError(f"'{item}' needs a list or tuple of its length")
    return tuple(_check_scalar(item[-1], element) for element in value)


@dataclass(frozen=True)
class Message:
    """A message that can be written: making any other raises ValueError (MSG-1). Its arrays are tuples."""

    name: str
    signature: str = ""
    values: tuple[Any, ...] = ()
    address: int = 0
    port: int = 0

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError(f"{self.name!r} is not a name")
        _check_scalar("address", self.address)
        _check_scalar("port", self.port)
        items = split_signature(self.signature)
        if len(items) != len(self.values):
            raise ValueError(f"{self.name} {self.signature} takes {len(items)} values, not {len(self.values)}")
        object.__setattr__(self, "values", tuple(map(_check_item, items, self.values)))

    @functools.cached_property
    def text(self) -> bytes:
        """The canonical text. Like the frame it is made once, however many players get it."""
        return _write_text(self)

    @functools.cached_property
    def frame(self) -> bytes:
        """The binary frame, with no preamble."""
        return _write_frame(self)


@dataclass(frozen=True)
class Fault:
    """What a reader gives in place of a faulty message."""

    code: str
    explanation: str
    position: int  # a line in text, an offset in binary
    name: str = ""  # of the message, if that much could be read
    fatal: bool = False  # the reader has stopped


def _scalars(message: Message) -> Iterator[tuple[str, Any]]:
    """Give each scalar with its type, in the order that both encodings use."""
    for item, value in zip(split_signature(message.signature), message.values):
        if item.startswith("[*"):
            yield "count", len(value)
        for element in value if len(item) > 1 else [value]:
            yield item[-1], element


def _read_values(signature: str, read: Callable[[str], Any]) -> tuple[Any, ...]:
    """The inverse of _scalars. An array grows only as its elements are read (MSG-8)."""
    values = []
    for number, item in enumerate(split_signature(signature), 1):
        try:
            if len(item) == 1:
                values.append(read(item))
            else:
                values.append([read(item[-1]) for _ in range(_fixed_length(item) or read("count"))])
        except ValueError as cause:
            raise ValueError(f"item {number} ({item}): {cause}") from None
    return tuple(values)


def _decode_utf8(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ValueError("not UTF-8") from None


class Reader(ABC):
    """Turns bytes, cut in any way, into messages and faults. The reader of a file has no size limit."""

    def __init__(self, *, file: bool = False) -> None:
        self._file = file
        self._limit = math.inf if file else MAX_MESSAGE
        self._buffer = bytearray()
        self._stopped = False

    def feed(self, data: bytes) -> list[Message | Fault]:
        """Return all that these bytes complete."""
        if self._stopped:
            return []
        self._buffer += data
        results: list[Message | Fault] = []
        while not self._stopped and (result := self._next()):
            results.append(result)
            self._stopped = isinstance(result, Fault) and result.fatal
        return results

    def end(self) -> list[Message | Fault]:
        """Return what the end of the input completes, or cuts short."""
        result = None if self._stopped else self._last()
        self._stopped = True
        return [result] if result else []

    @abstractmethod
    def _next(self) -> Message | Fault | None:
        """Take one message out of the buffer, if it is all there."""

    @abstractmethod
    def _last(self) -> Message | Fault | None:
        """Judge what is left in the buffer."""


# ---- The catalogue ---------------------------------------------------------------------------------------------------

class Key(NamedTuple):
    """Says which part of the scene a kind of message sets."""

    family: str
    aspect: str | None  # None for a removal
    id_item: int = 0  # which of the values is the id
    fixed_id: int | None = None

    def thing(self, message: Message) -> tuple[str, int]:
        return self.family, message.values[self.id_item] if self.fixed_id is None else self.fixed_id


class Kind(NamedTuple):
    """What is known of the messages with one name."""

    name: str
    signature: str | None  # None allows any
    code: int = 0
    sender: Literal["client", "server", "both"] = "both"
    defaults: tuple[Any, ...] = ()  # of the last items
    key: Key | None = None

    def make(self, *values: Any) -> Message:
        """Make a message of this kind. Optional values can be left out."""
        missing = len(split_signature(self.signature or "")) - len(values)
        return Message(self.name, self.signature or "", values + (self.defaults[-missing:] if missing > 0 else ()))

    def conform(self, message: Message) -> Message | None:
        """Fill in defaults and drop extra items, or return None for a wrong signature (CONN-14)."""
        if self.signature is None or self.signature == message.signature:
            return message
        expected = split_signature(self.signature)
        given = split_signature(message.signature)[:len(expected)]
        if given != expected[:len(given)] or len(given) + len(self.defaults) < len(expected):
            return None
        return self.make(*message.values[:len(given)])


CATALOGUE: Mapping[str, Kind] = {kind.name: kind for kind in (
    Kind("hello", "s[*s", 1, "client", defaults=("", ())),
    Kind("olleh", "s[*s", 2, "both", defaults=("", ())),
    Kind("bye", "s", 3, "both", defaults=("",)),
    Kind("error", "ss", 4, "both"),
    Kind("ping", None, 0, "both"),
    Kind("pong", None, 0, "both"),
    Kind("chatMSG", "si", 5, "both"),
    Kind("controlDef", "ssiiii", 6, "server", key=Key("control", "definition", id_item=2)),
    Kind("control", "ii", 7, "client"),
    Kind("object", "ii[3f", 8, "server", key=Key("object", "position")),
    Kind("objectDef", "si", 9, "server", key=Key("mesh", "source", id_item=1)),
    Kind("meshVRML", "si", 10, "server", key=Key("mesh", "source", id_item=1)),
    Kind("meshAC3D", "si", 11, "server", key=Key("mesh", "source", id_item=1)),
    Kind("textureSet", "si", 12, "server", key=Key("texture", "source", id_item=1)),
    Kind("primary", "s", 13, "server"),
    Kind("contact", "s", 14, "server"),
    Kind("loadScript", "s", 15, "server"),
    Kind("objectMove", "ii[3ffi", 16, "server", defaults=(0,), key=Key("object", "position")),
    Kind("objectLaunch", "ii[3f[3f[3ff", 17, "server", key=Key("object", "position")),
    Kind("objectRotation", "i[3f", 18, "server", key=Key("object", "rotation")),
    Kind("objectTurn", "i[3ffi", 19, "server", defaults=(0,), key=Key("object", "rotation")),
    Kind("objectScale", "i[3ffi", 20, "server", defaults=(0, 0), key=Key("object", "scale")),
    Kind("objectColor", "i[4ffi", 21, "server", defaults=(0, 0), key=Key("object", "color")),
    Kind("objectMaterial", "iif", 22, "server", defaults=(0,), key=Key("object", "material")),
    Kind("objectParent", "ii", 23, "server", key=Key("object", "parent")),
    Kind("objectRemove", "i", 24, "server", key=Key("object", None)),
    Kind("meshShape", "is[3f", 25, "server", defaults=((1, 1, 1),), key=Key("mesh", "source")),
    Kind("meshText", "isff", 26, "server", defaults=(1, 0.25), key=Key("mesh", "source")),
    Kind("meshInline", "i[*f[*i[*f[*f", 27, "server", defaults=((), (), ()), key=Key("mesh", "source")),
    Kind("load3DS", "s", 28, "server", key=Key("mesh", "source", fixed_id=-1)),
    Kind("meshRemove", "i", 29, "server", key=Key("mesh", None)),
    Kind("textureRemove", "i", 30, "server", key=Key("texture", None)),
    Kind("camera", "[3f[3fffi", 31, "server", defaults=((0, 0, 0), 60, 0, 0), key=Key("camera", "view", fixed_id=0)),
    Kind("cameraParent", "i", 32, "server", key=Key("camera", "parent", fixed_id=0)),
    Kind("light", "is[3ff[3ff", 33, "server", defaults=(1, (0, 1, 0), 0), key=Key("light", "source")),
    Kind("lightRemove", "i", 34, "server", key=Key("light", None)),
    Kind("fog", "[3fff", 35, "server", key=Key("world", "fog", fixed_id=0)),
    Kind("sky", "[3f", 36, "server", key=Key("world", "sky", fixed_id=0)),
    Kind("hudText", "is[2ff[4f", 37, "server", defaults=((0, 0), 0.03125, (1, 1, 1, 1)), key=Key("hud", "content")),
    Kind("hudBox", "i[2f[2f[4f", 38, "server", key=Key("hud", "content")),
    Kind("hudRemove", "i", 39, "server", key=Key("hud", None)),
    Kind("soundDef", "is", 40, "server", key=Key("sound", "source")),
    Kind("soundTone", "isfff", 41, "server", key=Key("sound", "source")),
    Kind("soundPlay", "if", 42, "server", defaults=(1,)),
    Kind("soundAt", "i[3ff", 43, "server", defaults=(1,)),
    Kind("soundRemove", "i", 44, "server", key=Key("sound", None)),
    Kind("controlRemove", "i", 45, "server", key=Key("control", None)),
    Kind("channelJoin", "is", 46, "server", defaults=("",), key=Key("channel", "membership")),
    Kind("channelLeave", "i", 47, "server", key=Key("channel", None)),
    Kind("tclcmd", "s", 48, "server"),
    Kind("loadJar", "s", 49, "server"),
    Kind("stateReset", "", 50, "server"),
    Kind("stateNew", "[*is", 51, "server"),
    Kind("stateFields", "[*i[*ss[*i[*f[*d[*s", 52, "server", defaults=((), (), (), ())),
    Kind("stateSteps", "[*i[*sd[*i", 53, "server"),
    Kind("stateEntries", "is[*i[*f[*d[*s", 54, "server", defaults=((), (), (), ())),
    Kind("stateDelete", "is[*i[*f[*d[*s", 55, "server", defaults=((), (), (), ())),
    Kind("stateSplice", "iiis[*i[*f[*d[*s", 56, "server", defaults=((), (), (), ())),
    Kind("stateDrop", "[*i", 57, "server"),
    Kind("stateSum", "iii", 58, "server"),
    Kind("stateEnd", "d", 59, "server"),
    Kind("stateResend", "", 60, "client"),
    Kind("resumeAck", "i", 61, "both"),
    Kind("timeAsk", "d", 62, "client"),
    Kind("timeNow", "dd", 63, "server"),
    Kind("objectTrack", "ii[3iii", 64, "server", key=Key("object", "position")),
    Kind("walkBody", "ii[3ffffffff", 65, "server", defaults=((0.375, 1.75, 1.625), 4, 5, 15, 0.5, 45, 1, 1),
         key=Key("walk", "body", fixed_id=0)),
    Kind("walkAt", "i[3f[3fi", 66, "server", defaults=((0, 0, 0), 0), key=Key("walk", "place", fixed_id=0)),
    Kind("walkFace", "ff", 67, "server", defaults=(0,), key=Key("walk", "face", fixed_id=0)),
    Kind("walkRemove", "", 68, "server", key=Key("walk", None, fixed_id=0)),
    Kind("walkStep", "iiiiiffi", 69, "client"),
)}
_KIND_BY_CODE = {kind.code: kind for kind in CATALOGUE.values() if kind.code}


def message(name: str, *values: Any) -> Message:
    """Make a catalogue message, such as message("object", 7, 2, (1.5, 0, -30))."""
    return CATALOGUE[name].make(*values)


class Scene:
    """The newest message of each key. Iteration gives the oldest first (SCENE-4)."""

    def __init__(self, kinds: Mapping[str, Kind] = CATALOGUE) -> None:
        self._kinds = kinds
        self._things: dict[tuple[str, int], dict[str, tuple[int, Message]]] = {}
        self._clock = itertools.count()

    def store(self, message: Message) -> None:
        """Keep a keyed message, apply a removal, and ignore anything else (SCENE-1, SCENE-2)."""
        if not (key := self._key(message)):
            return
        if key.aspect is None:
            self._things.pop(key.thing(message), None)
        else:
            self._things.setdefault(key.thing(message), {})[key.aspect] = next(self._clock), message

    def __contains__(self, message: Message) -> bool:
        key = self._key(message)
        aspects = self._things.get(key.thing(message), {}) if key else {}
        return any(stored == message for _, stored in aspects.values())

    def __iter__(self) -> Iterator[Message]:
        entries = sorted(entry for aspects in self._things.values() for entry in aspects.values())
        return (stored for _, stored in entries)

    def _key(self, message: Message) -> Key | None:
        kind = self._kinds.get(message.name)
        return kind.key if kind else None


# ---- Text ------------------------------------------------------------------------------------------------------------

_BLANKS = b" \t"
_FIELD = re.compile(rb"[^ \t]+")
_INTEGER = re.compile(rb"([+-]?)([0-9]+)")
_DECIMAL = re.compile(rb"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?")
_NEEDS_QUOTES = re.compile(r'\A(?:[" ]|\Z)| \Z|[\x00-\x1f]')


def _shortest_float32(number: float) -> str:
    """Find the fewest digits that read back as this float32 (TEXT-14)."""
    # Above a power of two the floats are twice as far apart, so rounding up can work where the nearest does not.
    power_of_two = abs(math.frexp(number)[0]) == 0.5
    for digits in range(1, 9):
        if _to_float32(float(nearest := f"{number:.{digits - 1}e}")) == number:
            return nearest
        if power_of_two:
            above = decimal.Context(digits, decimal.ROUND_UP).create_decimal_from_float(number)
            if _to_float32(float(above)) == number:
                return str(above)
    return f"{number:.8e}"


def _write_line(scalar: str, value: Any) -> str:
    if scalar in _FLOATS:
        digits = _shortest_float32(value) if scalar == "f" else repr(value)
        number = decimal.Decimal(digits).normalize(decimal.DefaultContext)
        return format(number, "f" if -6 <= number.adjusted() < 21 else "e")
    if scalar == "s" and _NEEDS_QUOTES.search(value):
        return json.dumps(value, ensure_ascii=False)
    if scalar == "b":
        return base64.b64encode(value).decode() or '""'
    return str(value)


def _write_text(message: Message) -> bytes:
    header = f"{message.address:d} {message.port:d} {message.name} {message.signature}".rstrip()
    return "\n".join([header, *itertools.starmap(_write_line, _scalars(message)), "", ""]).encode()


def _read_line(scalar: str, line: bytes) -> Any:
    if scalar in _INTEGERS:
        if not (integer := _INTEGER.fullmatch(line.strip(_BLANKS))):
            raise ValueError("not an integer")
        # int() refuses thousands of digits, and twenty are already out of every range.
        return _check_scalar(scalar, int(integer[1] + b"0" + integer[2].lstrip(b"0")[:20]))
    if scalar in _FLOATS:
        if not _DECIMAL.fullmatch(line.strip(_BLANKS)):
            raise ValueError("not a number")
        return _check_scalar(scalar, float(line))
    if scalar == "b":
        if line != b'""' and not _BASE64.fullmatch(line):
            raise ValueError("not padded base64")
        return base64.b64decode(line.strip(b'"'))
    text = _decode_utf8(line)
    if not text.startswith('"'):
        return text
    with contextlib.suppress(json.JSONDecodeError):
        if text.endswith('"'):
            return _check_scalar("s", json.loads(text))
    raise ValueError("not one JSON string literal")


def _read_header(line: bytes) -> tuple[int, int, str, str]:
    """Return the address, port, name and unchecked signature."""
    fields = _FIELD.findall(line)
    if len(fields) not in (3, 4):
        raise ValueError("a header is an address, a port, a name and perhaps a signature")
    try:
        address, port = _read_line("address", fields[0]), _read_line("port", fields[1])
    except ValueError as cause:
        raise ValueError(f"address or port: {cause}") from None
    if not _NAME.fullmatch(name := fields[2].decode("latin-1")):
        raise ValueError("the third field is not a name")
    return address, port, name, b"".join(fields[3:]).decode("latin-1")


class TextReader(Reader):
    """Reads the text encoding."""

    def __init__(self, *, file: bool = False) -> None:
        super().__init__(file=file)
        self._lines: list[bytes] = []  # of the unfinished message
        self._size = 0  # of those lines on the wire
        self._header_number = 1
        self._line_number = 1  # of the line that the buffer starts with
        self._expects_mark = True
        self._expects_first_header = not file

    def _next(self) -> Message | Fault | None:
        if self._expects_mark and not codecs.BOM_UTF8[:2].startswith(self._buffer):
            self._buffer = self._buffer.removeprefix(codecs.BOM_UTF8)
            self._expects_mark = False
        while True:
            length = self._buffer.find(b"\n") + 1
            if self._size + (length or len(self._buffer)) > self._limit:
                return self._fault("too-large", self._line_number, f"more than {self._limit} bytes", fatal=True)
            if not length:
                return None
            result = self._take_line(length)
            self._line_number += 1
            if result:
                return result

    def _last(self) -> Message | Fault | None:
        self._expects_first_header = False
        if self._file:
            return self._take_line(len(self._buffer)) or self._take_line(0)  # TEXT-20
        if not self._lines:
            self._take_line(len(self._buffer))
        return self._fault("bad-count", self._line_number, "the input ends inside a message") if self._lines else None

    def _take_line(self, length: int) -> Message | Fault | None:
        line = bytes(self._buffer[:length]).removesuffix(b"\n").removesuffix(b"\r")
        del self._buffer[:length]
        if not self._lines:
            if not line.strip(_BLANKS):
                return None
            self._header_number = self._line_number
        elif not line:
            result = self._parse()
            self._lines, self._size = [], 0
            return result
        self._lines.append(line)
        self._size += length
        if self._expects_first_header:  # CONN-16
            self._expects_first_header = False
            try:
                _read_header(line)
            except ValueError as cause:
                return self._fault("bad-header", self._line_number, cause, fatal=True)
        return None

    def _parse(self) -> Message | Fault:
        index = 0

        def read(scalar: str) -> Any:
            nonlocal index
            index += 1
            if index == len(self._lines):
                raise ValueError("the message ends before this value")
            return _read_line(scalar, self._lines[index])

        try:
            address, port, name, signature = _read_header(self._lines[0])
        except ValueError as cause:
            return self._fault("bad-header", self._header_number, cause)
        try:
            values = _read_values(signature, read)
        except ValueError as cause:
            code = "bad-signature" if index == 0 else "bad-count" if index == len(self._lines) else "bad-value"
            return self._fault(code, min(self._header_number + index, self._line_number), cause)
        if index + 1 < len(self._lines):
            return self._fault("bad-count", self._header_number + index + 1, "a line after the last value")
        return Message(name, signature, values, address, port)

    def _fault(self, code: str, line: int, cause: object, *, fatal: bool = False) -> Fault:
        name = b"".join(_FIELD.findall(self._lines[0])[2:3]) if self._lines else b""
        return Fault(code, f"line {line}: {cause}", line, name.decode("latin-1"), fatal)


# ---- Binary ----------------------------------------------------------------------------------------------------------

PREAMBLE = b"\xfaz*1\n"
_ROUTE = struct.Struct(">IH")


def _varint(number: int) -> bytes:
    result = bytearray()
    while number > 0x7F:
        result.append(number & 0x7F | 0x80)
        number >>= 7
    result.append(number)
    return bytes(result)


def _write_scalar(scalar: str, value: Any) -> bytes:
    if scalar == "count":
        return _varint(value)
    if scalar in _INTEGERS:
        return _varint(2 * value if value >= 0 else -2 * value - 1)
    if scalar in _FLOATS:
        return _FLOATS[scalar].pack(value)
    data: bytes = value.encode() if scalar == "s" else value
    return _varint(len(data)) + data


def _write_frame(message: Message) -> bytes:
    kind = CATALOGUE.get(message.name)
    code = kind.code if kind and kind.signature == message.signature else 0
    routed = bool(message.address or message.port)
    parts = [_varint(2 * code + routed)]
    if routed:
        parts.append(_ROUTE.pack(message.address, message.port))
    if not code:
        parts += _write_scalar("s", message.name), _write_scalar("s", message.signature)
    body = b"".join([*parts, *itertools.starmap(_write_scalar, _scalars(message))])
    return _varint(len(body)) + body


class _CutShort(ValueError):
    """The bytes end inside a field."""


class _Cursor:
    """Reads fields one after another. Raises ValueError at a bad one."""

    def __init__(self, data: bytes | bytearray) -> None:
        self._data = data
        self.offset = 0

    @property
    def at_end(self) -> bool:
        return self.offset == len(self._data)

    def take(self, length: int) -> bytes:
        if self.offset + length > len(self._data):
            raise _CutShort("the frame ends inside a field")
        self.offset += length
        return bytes(self._data[self.offset - length:self.offset])

    def match(self, pattern: re.Pattern[bytes]) -> tuple[bytes, ...]:
        if not (found := pattern.match(self._data, self.offset)):
            raise ValueError("unexpected bytes")
        self.offset = found.end()
        return found.groups()

    def varint(self, bits: int = 32) -> int:
        number = 0
        for shift in range(0, bits, 7):
            byte = self.take(1)[0]
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and number < 2**bits:
                return number
        raise ValueError(f"not a {bits}-bit varint")

    def scalar(self, scalar: str) -> Any:
        if scalar == "count":
            return self.varint()
        if scalar in _INTEGERS:
            zigzag = self.varint(32 if scalar == "i" else 64)
            return zigzag >> 1 ^ -(zigzag & 1)
        if layout := _FLOATS.get(scalar):
            return _check_scalar(scalar, layout.unpack(self.take(layout.size))[0])
        data = self.take(self.varint())
        return _decode_utf8(data) if scalar == "s" else data


class BinaryReader(Reader):
    """Reads the binary encoding."""

    def __init__(self, *, file: bool = False, preamble: bool = True) -> None:
        super().__init__(file=file)
        self._expects_preamble = preamble
        self._offset = 0  # of the buffer in the stream

    def _next(self) -> Message | Fault | None:
        if self._expects_preamble:
            if not PREAMBLE.startswith(self._buffer[:len(PREAMBLE)]):
                return self._fault("the stream does not open with the preamble", fatal=True)
            if len(self._buffer) < len(PREAMBLE):
                return None
            self._expects_preamble = False
            self._consume(len(PREAMBLE))
        cursor = _Cursor(self._buffer)
        try:
            length = cursor.varint()
        except _CutShort:
            return None
        except ValueError as cause:
            return self._fault(f"the frame's length is {cause}", fatal=True)
        size = cursor.offset + length
        if size > self._limit:
            return self._fault(f"more than {self._limit} bytes", code="too-large", fatal=True)
        if size > len(self._buffer):
            return None
        result = self._parse(self._buffer[:size])
        self._consume(size)
        return result

    def _last(self) -> Fault | None:
        if not self._buffer:
            return None
        if self._expects_preamble:
            return self._fault("the input ends inside the preamble", fatal=True)
        return self._fault("the input ends inside a frame", name=self._parse(self._buffer).name)

    def _parse(self, frame: bytearray) -> Message | Fault:
        cursor = _Cursor(frame)
        name = ""
        try:
            cursor.varint()
            code, routed = divmod(cursor.varint(), 2)
            if kind := _KIND_BY_CODE.get(code):
                name = kind.name
            elif code:
                raise ValueError(f"the code {code} is unknown")
            address, port = _ROUTE.unpack(cursor.take(_ROUTE.size)) if routed else (0, 0)
            if not kind and not _NAME.fullmatch(name := cursor.scalar("s")):
                raise ValueError("not a name")
            signature = (kind.signature or "") if kind else cursor.scalar("s")
            values = _read_values(signature, cursor.scalar)
            if not cursor.at_end:
                raise ValueError("bytes after the last value")
        except ValueError as cause:
            return self._fault(cause, name=name)
        return Message(name, signature, values, address, port)

    def _consume(self, size: int) -> None:
        del self._buffer[:size]
        self._offset += size

    def _fault(self, cause: object, *, code: str = "bad-frame", name: str = "", fatal: bool = False) -> Fault:
        return Fault(code, f"offset {self._offset}: {cause}", self._offset, name, fatal)


# ---- Replicas --------------------------------------------------------------------------------------------------------

class Undefined(enum.Enum):
    UNDEFINED = enum.auto()


class Ref(NamedTuple):
    """A reference to the node with this id."""

    id: int


UNDEFINED = Undefined.UNDEFINED
Value = float | int | str | bool | Ref | Undefined | None  # Every number is a float, and an int is a big integer.

_PATCH_NAMES = ("stateReset", "stateNew", "stateFields", "stateSteps", "stateEntries", "stateDelete", "stateSplice",
                "stateDrop", "stateSum", "stateEnd")
_CONSTANTS: Mapping[str, Value] = {"T": True, "F": False, "n": None, "u": UNDEFINED}
_BIG_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_ID = struct.Struct(">i")


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _value_bytes(value: Value) -> bytes:
    """A value as checksums take it. Unlike ==, these bytes tell True, 1 and 1.0 apart."""
    if isinstance(value, bool):
        return b"T" if value else b"F"
    if isinstance(value, float):
        return b"d" + _FLOATS["d"].pack(value)
    if isinstance(value, (str, int)):
        return (b"s" if isinstance(value, str) else b"l") + str(value).encode() + b"\xff"
    if isinstance(value, Ref):
        return b"r" + _ID.pack(value.id)
    return b"n" if value is None else b"u"


def _hash(data: bytes) -> int:
    digest = functools.reduce(lambda digest, byte: (digest ^ byte) * 16777619 % 2**32, data, 2166136261)
    digest = (digest ^ digest >> 16) * 0x85EBCA6B % 2**32
    digest = (digest ^ digest >> 13) * 0xC2B2AE35 % 2**32
    return digest ^ digest >> 16


class Pairs(list[tuple[Any, Any]]):
    """A map as plain data. A dict would take the keys True, 1 and 1.0 for one."""


@dataclass
class Node:
    """An object, a map, a set or an array, whose kind is "o", "m", "s" or "a"."""

    kind: str
    rows: dict[bytes, tuple[Value, ...]] = field(default_factory=dict)  # (key, value) or (member,), by the key's bytes
    items: list[Value] = field(default_factory=list)  # of an array

    @property
    def contents(self) -> list[Value]:
        """Keys and values in turn, members, or items."""
        return [*self.items, *itertools.chain.from_iterable(self.rows.values())]

    @property
    def size(self) -> int:
        return 1 + len(self.rows) + len(self.items)

    def put(self, key: Value, *value: Value) -> None:
        key = self._check_key(key)
        self.rows[_value_bytes(key)] = key, *value

    def delete(self, key: Value) -> None:
        _require(self.rows.pop(_value_bytes(self._check_key(key)), None), "a key or member is not there")

    def checksum(self, id: int) -> int:
        rows = [*self.rows.values(), *((float(index), item) for index, item in enumerate(self.items))]
        parts = [self.kind.encode(), *(b"".join(map(_value_bytes, row)) for row in rows)]
        return sum(_hash(_ID.pack(id) + part) for part in parts)

    def _check_key(self, key: Value) -> Value:
        _require(self.kind != "o" or isinstance(key, str) and key != "__proto__", "an object takes no such key")
        _require(self.kind != "m" or isinstance(key, (str, float, int)), "a map takes no such key")
        return key + 0.0 if isinstance(key, float) else key  # -0 becomes 0.


class _Patch:
    """Changes to copies of the nodes, so that nothing shows before the end (STATE-3). A fault raises ValueError."""

    def __init__(self, nodes: dict[int, Node], size: int) -> None:
        self.nodes = dict(nodes)
        self.size = size  # never below the sum of the nodes' sizes, and exact at the end
        self._copied: set[int] = set()
        self._dropped: set[int] = set()
        self._sums: list[tuple[range, int]] = []

    def apply(self, message: Message) -> None:
        actions: dict[str, Callable[..., None]] = {
            "stateNew": self._new, "stateFields": self._fields, "stateSteps": self._steps,
            "stateEntries": self._entries, "stateDelete": self._delete, "stateSplice": self._splice,
            "stateDrop": self._drop, "stateSum": self._sum, "stateEnd": self._end, "stateReset": lambda: None}
        actions[message.name](*message.values)

    def has_right_sums(self) -> bool:
        return all((sum(node.checksum(id) for id, node in self.nodes.items() if id in ids) - expected) % 2**32 == 0
                   for ids, expected in self._sums)

    def _new(self, gaps: Sequence[int], kinds: str) -> None:
        for id, kind in zip(itertools.accumulate(gaps), self._repeat(kinds, "omsa", len(gaps))):
            _require(id in _INTEGERS["i"] and id not in self.nodes and id not in self._dropped, f"id {id} is not free")
            self.nodes[id] = Node(kind)

    def _fields(self, gaps: Sequence[int], names: Sequence[str], kinds: str, *arrays: Sequence[Any]) -> None:
        values = self._values(kinds, arrays, len(gaps) * len(names))
        for (node, name), value in zip(self._each_field(gaps, names), values):
            node.put(name, value)

    def _steps(self, gaps: Sequence[int], names: Sequence[str], scale: float, differences: Sequence[int]) -> None:
        _require(scale > 0, "the scale is not above 0")
        _require(len(differences) == len(gaps) * len(names), "not one difference for each id and name")
        for (node, name), difference in zip(self._each_field(gaps, names), differences):
            old = node.rows.get(_value_bytes(name), (None,))[-1]
            if not isinstance(old, float):
                raise ValueError("a field holds no number")
            new = (round(old * scale, 0) + difference) / scale
            _require(math.isfinite(new), "a number overflows")
            node.put(name, new)

    def _entries(self, id: int, kinds: str, *arrays: Sequence[Any]) -> None:
        node, values = self._edit(id, "oms"), self._values(kinds, arrays, len(kinds))
        width = 1 if node.kind == "s" else 2
        _require(len(values) % width == 0, "a key has no value")
        for start in range(0, len(values), width):
            node.put(*values[start:start + width])

    def _delete(self, id: int, kinds: str, *arrays: Sequence[Any]) -> None:
        node = self._edit(id, "oms")
        for key in self._values(kinds, arrays, len(kinds)):
            node.delete(key)

    def _splice(self, id: int, index: int, count: int, kinds: str, *arrays: Sequence[Any]) -> None:
        items = self._edit(id, "a").items
        _require(0 <= index <= index + count <= len(items), "the run is not within the array")
        items[index:index + count] = self._values(kinds, arrays, len(kinds))

    def _drop(self, gaps: Sequence[int]) -> None:
        for id in itertools.accumulate(gaps):
            _require(self.nodes.pop(id, None), f"there is no node {id}")
            self._dropped.add(id)

    def _sum(self, first: int, last: int, expected: int) -> None:
        _require(0 <= last - first <= 65_535, "the range is backwards or too wide")
        self._grow(1)
        self._sums.append((range(first, last + 1), expected))

    def _end(self, time: float) -> None:
        _require(0 in self.nodes, "there is no node 0")
        if self._dropped:
            referred = (value.id for node in self.nodes.values() for value in node.contents if isinstance(value, Ref))
            _require(self._dropped.isdisjoint(referred), "a node refers to one that was dropped")
        self.size = sum(node.size for node in self.nodes.values())

    def _edit(self, id: int, kinds: str) -> Node:
        _require(id in self.nodes, f"there is no node {id}")
        node = self.nodes[id]
        _require(node.kind in kinds, f"node {id} is of another kind")
        if id not in self._copied:
            self._copied.add(id)
            self.nodes[id] = Node(node.kind, dict(node.rows), list(node.items))
        return self.nodes[id]

    def _each_field(self, gaps: Sequence[int], names: Sequence[str]) -> Iterator[tuple[Node, str]]:
        return itertools.product([self._edit(id, "o") for id in itertools.accumulate(gaps)], names)

    def _grow(self, count: int) -> None:
        self.size += count
        _require(self.size <= MAX_REPLICA, "the replica is too large")

    def _repeat(self, kinds: str, letters: str, count: int) -> Iterator[str]:
        _require(set(kinds) <= set(letters), "a kind is unknown")
        _require(kinds or not count, "the kinds are empty")
        self._grow(count)
        return itertools.islice(itertools.cycle(kinds), count)

    def _values(self, kinds: str, arrays: Iterable[Sequence[Any]], count: int) -> list[Value]:
        ints, floats, doubles, strings = map(deque, arrays)
        sources = {"i": ints, "r": ints, "f": floats, "d": doubles, "s": strings, "l": strings}
        values = [_CONSTANTS[kind] if kind in _CONSTANTS else self._value(kind, sources[kind])
                  for kind in self._repeat(kinds, "ifdslrTFnu", count)]
        _require(not any(sources.values()), "an array has too many elements")
        return values

    def _value(self, kind: str, source: deque[Any]) -> Value:
        _require(source, "an array has too few elements")
        element = source.popleft()
        if kind == "r":
            _require(element in self.nodes, f"there is no node {element}")
            return Ref(element)
        if kind == "l":
            _require(_BIG_INTEGER.fullmatch(element) and int(element) in _INTEGERS["l"], "not a big integer")
            return int(element)
        return str(element) if kind == "s" else float(element)


class Outcome(NamedTuple):
    """What a message did to a replica."""

    applied: bool = False  # it ended a patch, which now shows
    resend: bool = False  # send `stateResend` now (STATE-6)


class Replica:
    """A client's copy of a server's state, with no I/O: give `take` all that a reader gives."""

    def __init__(self) -> None:
        self.nodes: dict[int, Node] = {}  # as the last good patch left them
        self.time: float | None = None  # of that patch, in milliseconds on the server's clock
        self.fault: str | None = None  # why patches are skipped until the next snapshot (STATE-4)
        self._size = 0
        self._patch: _Patch | None = None
        self._in_snapshot = False
        self._has_asked = False

    def take(self, result: Message | Fault) -> Outcome:
        """Take the server's next message. One that is no part of a patch is ignored."""
        if result.name not in _PATCH_NAMES:
            return Outcome()
        if result.name == "stateReset":
            self._patch, self._in_snapshot, self.fault = _Patch({}, 0), True, None
        if not self.fault:
            try:
                self._apply(result)
            except ValueError as cause:
                self._patch, self.fault = None, f"{result.name}: {cause}"
        return self._end(result) if result.name == "stateEnd" else Outcome()

    def state(self) -> Any:
        """Node 0 as new plain data, or None before the first snapshot.

        An object is a dict, a map is Pairs, and a set or an array is a list. Shared nodes and circles stay so.
        """
        types = {"o": dict, "m": Pairs, "s": list, "a": list}
        plain: dict[int, Any] = {id: types[node.kind]() for id, node in self.nodes.items()}
        for id, node in self.nodes.items():
            values = [plain[value.id] if isinstance(value, Ref) else value for value in node.contents]
            fill = plain[id].update if node.kind == "o" else plain[id].extend
            fill(zip(values[::2], values[1::2]) if node.kind in "om" else values)
        return plain.get(0)

    def _apply(self, result: Message | Fault) -> None:
        if isinstance(result, Fault):
            raise ValueError(result.explanation)
        if not (conformed := CATALOGUE[result.name].conform(result)):
            raise ValueError("the signature is wrong")
        if not self._patch:
            _require(self.nodes, "no snapshot has come")
            self._patch = _Patch(self.nodes, self._size)
        self._patch.apply(conformed)

    def _end(self, end: Message | Fault) -> Outcome:
        patch, self._patch = self._patch, None
        if patch and isinstance(end, Message):
            self.nodes, self._size, self.time = patch.nodes, patch.size, end.values[0]
        if self._in_snapshot:
            self._in_snapshot = self._has_asked = False
        resend = not self._has_asked and not (patch and patch.has_right_sums())
        self._has_asked |= resend
        return Outcome(applied=patch is not None, resend=resend)


# ---- Packets ---------------------------------------------------------------------------------------------------------

MAX_PACKET = 1200
_MAX_COUNTER = 2**48 - 1
_PACKET_KINDS = ("open", "test", "data", "stop", "move")
_FIRST_KIND_BYTE = 0x90
_CHUNK_KINDS = ("stream", "final", "unreliable")
_TEXT_START = re.compile(rb"z\*1 (open|test|data|stop|move) ([0-9a-f]{16})")
_TEXT_END = re.compile(rb"\n")
_TEXT_COOKIE = re.compile(rb" ([0-9a-f]{16})\n")
_TEXT_DATA = re.compile(rb" (\d{1,15}) (\d{1,15}) ([0-9a-f]{8}) (\d{1,15}) (\d{1,15})\n")
_TEXT_CHUNK = re.compile(rb"(stream|final|unreliable) (\d{1,15}) (\d{1,15})\n")


class Chunk(NamedTuple):
    kind: str
    offset: int
    data: bytes = b""

    @property
    def end(self) -> int:
        return self.offset + len(self.data)


class Packet(NamedTuple):
    """One datagram. `open`, `test` and `move` use the cookie, and `data` the fields after it."""

    kind: str
    id: bytes
    cookie: bytes = b""
    number: int = 0
    ack: int = 0
    mask: int = 0
    received: int = 0
    limit: int = 0
    chunks: tuple[Chunk, ...] = ()


def write_packet(packet: Packet, *, binary: bool) -> bytes:
    return _write_binary_packet(packet) if binary else _write_text_packet(packet)


def read_packet(datagram: bytes) -> Packet | None:
    """Return None for a datagram that is not exactly one packet (UDP-2)."""
    cursor = _Cursor(datagram)
    with contextlib.suppress(ValueError):
        if 0 < len(datagram) <= MAX_PACKET:
            packet = _read_binary_packet(cursor) if _is_binary(datagram) else _read_text_packet(cursor)
            return packet if cursor.at_end else None
    return None


def _is_binary(datagram: bytes) -> bool:
    return datagram[0] - _FIRST_KIND_BYTE in range(len(_PACKET_KINDS))


def _write_text_packet(packet: Packet) -> bytes:
    fields = packet.cookie.hex()
    if packet.kind == "data":
        fields = f"{packet.number} {packet.ack} {packet.mask:08x} {packet.received} {packet.limit}"
    header = f"z*1 {packet.kind} {packet.id.hex()} {fields}".rstrip() + "\n"
    chunks = (f"{kind} {offset} {len(data)}\n".encode() + data for kind, offset, data in packet.chunks)
    return header.encode() + b"".join(chunks)


def _write_binary_packet(packet: Packet) -> bytes:
    parts = [bytes([_FIRST_KIND_BYTE + _PACKET_KINDS.index(packet.kind)]), packet.id, packet.cookie]
    if packet.kind == "data":
        parts += _varint(packet.number), _varint(packet.ack), packet.mask.to_bytes(4, "big")
        parts += _varint(packet.received), _varint(packet.limit)
    for kind, offset, data in packet.chunks:
        parts += bytes([_CHUNK_KINDS.index(kind)]), _varint(offset), _varint(len(data)), data
    return b"".join(parts)


def _counter(digits: bytes) -> int:
    if int(digits) > _MAX_COUNTER:
        raise ValueError("not a counter")
    return int(digits)


def _read_text_packet(cursor: _Cursor) -> Packet:
    kind, id = (part.decode() for part in cursor.match(_TEXT_START))
    if kind != "data":
        cookie = b"".join(cursor.match(_TEXT_END if kind == "stop" else _TEXT_COOKIE))
        return Packet(kind, bytes.fromhex(id), bytes.fromhex(cookie.decode()))
    number, ack, mask, received, limit = cursor.match(_TEXT_DATA)
    chunks = []
    while not cursor.at_end:
        chunk_kind, offset, length = cursor.match(_TEXT_CHUNK)
        chunks.append(Chunk(chunk_kind.decode(), _counter(offset), cursor.take(int(length))))
    return Packet(kind, bytes.fromhex(id), number=_counter(number), ack=_counter(ack), mask=int(mask, 16),
                  received=_counter(received), limit=_counter(limit), chunks=tuple(chunks))


def _read_binary_packet(cursor: _Cursor) -> Packet:
    kind, id = _PACKET_KINDS[cursor.take(1)[0] - _FIRST_KIND_BYTE], cursor.take(8)
    if kind != "data":
        return Packet(kind, id, cursor.take(0 if kind == "stop" else 8))
    number, ack, mask = cursor.varint(48), cursor.varint(48), int.from_bytes(cursor.take(4), "big")
    received, limit = cursor.varint(48), cursor.varint(48)
    chunks = []
    while not cursor.at_end:
        if (chunk_kind := cursor.take(1)[0]) >= len(_CHUNK_KINDS):
            raise ValueError("an unknown kind of chunk")
        chunks.append(Chunk(_CHUNK_KINDS[chunk_kind], cursor.varint(48), cursor.take(cursor.varint(48))))
    return Packet(kind, id, b"", number, ack, mask, received, limit, tuple(chunks))


# ---- Reliability -----------------------------------------------------------------------------------------------------

_SEND_WINDOW = 4800  # UDP-20
_FIRST_LIMIT = 16_384  # UDP-17
_RECEIVE_WINDOW = 32_768
_MASK_BITS = 32
_LOST_SECONDS = 10
_QUIET_SECONDS = 5  # before polling starts (UDP-29)
_DEAD_SECONDS = 30  # UDP-30
# Room is counted for the longest headers, so a chunk that was sent once fits in any later packet.
_PACKET_ROOM = MAX_PACKET - 99
_CHUNK_HEADER = 32
_MAX_CHUNK = _PACKET_ROOM - _CHUNK_HEADER
_POLL = Chunk("stream", 0)


class Inbound:
    """The receiving half of a UDP connection: it puts the stream in order, and drops stale unreliable chunks."""

    def __init__(self) -> None:
        self.ack = 0
        self.mask = 0
        self.limit = _RECEIVE_WINDOW
        self._offset = 0  # how many bytes have been passed on
        self._held = bytearray()  # the stream from there, with gaps
        self._present = 0  # bit n is set if _held[n] has arrived
        self._end: int | None = None
        self._newest_unreliable = 0

    @property
    def ended(self) -> bool:
        return self._offset == self._end

    @property
    def received(self) -> int:
        return self._offset + self.ended

    def raise_limit(self) -> bool:
        """Make room for as much as has been passed on, and tell whether that changed the limit."""
        before, self.limit = self.limit, self._offset + _RECEIVE_WINDOW
        return self.limit > before

    def accepts(self, packet: Packet) -> bool:
        """Check the number and the chunks (UDP-14)."""
        reach = max((chunk.end for chunk in packet.chunks if chunk.kind != "unreliable"), default=0)
        ends = {chunk.end for chunk in packet.chunks if chunk.kind == "final"}
        if self._end is not None:
            ends.add(self._end)
        highest = max(reach, self._offset + self._present.bit_length())
        return packet.number > 0 and reach <= self.limit and len(ends) <= 1 and all(highest <= end for end in ends)

    def receive(self, packet: Packet) -> list[Chunk]:
        """Return what to pass on, in order. An empty `final` marks the end of the stream, once."""
        self._note(packet.number)
        overtaken = packet.number <= self._newest_unreliable
        delivered: list[Chunk] = []
        for chunk in packet.chunks:
            if chunk.kind != "unreliable":
                delivered += self._reassemble(chunk)
            elif not overtaken and chunk.offset >= self.received:  # UDP-27
                self._newest_unreliable = packet.number
                delivered.append(chunk)
        return delivered

    def _note(self, number: int) -> None:
        if number > self.ack:
            seen = self.mask << 1 | 1 if self.ack else 0
            self.mask = (seen << min(number - self.ack - 1, _MASK_BITS)) % 2**_MASK_BITS
            self.ack = number
        elif 0 < self.ack - number <= _MASK_BITS:
            self.mask |= 1 << (self.ack - number - 1)

    def _reassemble(self, chunk: Chunk) -> Iterator[Chunk]:
        if self.ended:
            return
        if chunk.kind == "final":
            self._end = chunk.end
        if data := chunk.data[max(self._offset - chunk.offset, 0):]:
            start = chunk.end - len(data) - self._offset
            self._held += bytes(max(start - len(self._held), 0))
            self._held[start:start + len(data)] = data
            self._present |= ((1 << len(data)) - 1) << start
        if ready := (~self._present & (self._present + 1)).bit_length() - 1:  # the place of the lowest bit that is 0
            yield Chunk("stream", self._offset, bytes(self._held[:ready]))
            del self._held[:ready]
            self._present >>= ready
            self._offset += ready
        if self.ended:
            yield Chunk("final", self._offset)


class _Flight(NamedTuple):
    """A packet with chunks that is neither acknowledged nor lost."""

    sent_at: float
    size: int
    offsets: list[int]  # of its reliable chunks


class Outbound:
    """The sending half of a UDP connection: it chooses each packet's chunks, and finds losses (UDP-18, UDP-19)."""

    def __init__(self) -> None:
        self.number = 0
        self.unsent = bytearray()
        self.closing = False  # nothing will be added to `unsent`
        self.unreliable: deque[Chunk] = deque()
        self._offset = 0  # of `unsent` in the stream
        self._final_sent = False
        self._limit = _FIRST_LIMIT
        self._missing: dict[int, Chunk] = {}  # sent and not known to have arrived, by rising offset
        self._lost: set[int] = set()  # the offsets among those to send again
        self._flights: dict[int, _Flight] = {}  # by rising number
        self._ack = 0
        self._round_trip, self._deviation = 0.2, 0.1
        self._sample: float | None = None
        self._backoff = 1
        self._last_sent_at = 0.0

    @property
    def length(self) -> int:
        """How many bytes have been put into the stream."""
        return self._offset + len(self.unsent)

    @property
    def finished(self) -> bool:
        return self._final_sent and not self._missing

    @property
    def waits_for_limit(self) -> bool:
        return bool(self.unsent) and self._offset == self._limit

    @property
    def window_has_room(self) -> bool:
        return sum(flight.size for flight in self._flights.values()) < _SEND_WINDOW

    @property
    def timeout_at(self) -> float:
        first = self._round_trip + 4 * self._deviation + 0.025
        return self._last_sent_at + min(first * self._backoff, max(first, 1)) if self._flights else math.inf

    @property
    def loss_at(self) -> float:
        """When the oldest packet on its way will count as lost."""
        if not self._flights:
            return math.inf
        number, flight = next(iter(self._flights.items()))
        if number < self._ack - _MASK_BITS:
            return flight.sent_at
        patience = max(self._round_trip, self._sample or 0) + max(self._round_trip / 8, self._deviation)
        return flight.sent_at + (min(patience, _LOST_SECONDS) if number < self._ack else _LOST_SECONDS)

    def accepts(self, packet: Packet) -> bool:
        """Check that the packet speaks only of what was sent (UDP-14)."""
        return packet.ack <= self.number and packet.received <= self._offset + self._final_sent

    def acknowledge(self, packet: Packet, now: float) -> None:
        self._limit = max(self._limit, packet.limit)
        if packet.ack > self._ack:
            self._ack, self._backoff = packet.ack, 1
            if packet.ack in self._flights:
                self._measure(now - self._flights[packet.ack].sent_at)
        arrived = [offset for offset, chunk in self._missing.items() if max(chunk.end, offset + 1) <= packet.received]
        named = packet.mask << 1 | 1
        for number in list(self._flights):
            if 0 <= packet.ack - number <= _MASK_BITS and named >> (packet.ack - number) & 1:
                arrived += self._flights.pop(number).offsets
        for offset in arrived:
            self._missing.pop(offset, None)
            self._lost.discard(offset)

    def find_losses(self, now: float) -> None:
        while self.loss_at <= now:
            flight = self._flights.pop(next(iter(self._flights)))
            self._lost.update(offset for offset in flight.offsets if offset in self._missing)

    def next_chunks(self) -> list[Chunk]:
        """Fill a packet: first what was lost, then what is new."""
        chunks = self._repeat(sorted(self._lost))
        room = _MAX_CHUNK - sum(len(chunk.data) + _CHUNK_HEADER for chunk in chunks)
        while not self._lost and room > 0 and (chunk := self._new_chunk(room)):
            chunks.append(chunk)
            room -= len(chunk.data) + _CHUNK_HEADER
        return chunks

    def timeout_chunks(self) -> list[Chunk]:
        """Fill the packet that a timeout sends, whatever the window."""
        self._backoff = min(2 * self._backoff, 64)
        return self._repeat(self._missing) or self.next_chunks() or [_POLL]

    def record(self, packet: Packet, size: int, now: float) -> None:
        """Note a packet that has been sent."""
        self.number = packet.number
        if packet.chunks:
            offsets = [chunk.offset for chunk in packet.chunks if chunk == self._missing.get(chunk.offset)]
            self._flights[packet.number] = _Flight(now, size, offsets)
            self._last_sent_at = now

    def _repeat(self, offsets: Iterable[int]) -> list[Chunk]:
        chunks, room = [], _PACKET_ROOM
        for offset in offsets:
            room -= len(self._missing[offset].data) + _CHUNK_HEADER
            if room < 0:
                break
            chunks.append(self._missing[offset])
            self._lost.discard(offset)
        return chunks

    def _new_chunk(self, room: int) -> Chunk | None:
        # An unreliable chunk keeps its place in the stream, but does not wait for the limit (UDP-26).
        stop = min(self.length, self._limit, self.unreliable[0].offset if self.unreliable else self.length)
        if (size := min(stop - self._offset, room)) > 0:
            chunk = Chunk("stream", self._offset, bytes(self.unsent[:size]))
            del self.unsent[:size]
            self._offset += size
        elif self.unreliable:
            return self.unreliable.popleft() if len(self.unreliable[0].data) <= room else None
        elif self.closing and not self.unsent and not self._final_sent:
            chunk = Chunk("final", self._offset)
            self._final_sent = True
        else:
            return None
        self._missing[chunk.offset] = chunk
        return chunk

    def _measure(self, sample: float) -> None:
        if self._sample is None:
            self._round_trip, self._deviation = sample, sample / 2
        else:
            self._deviation += (abs(sample - self._round_trip) - self._deviation) / 4
            self._round_trip += (sample - self._round_trip) / 8
        self._sample = sample


class Session:
    """An open UDP connection, with no socket and no clock: its owner passes packets and the time in."""

    def __init__(self, id: bytes, now: float, *, binary: bool) -> None:
        self.id = id
        self.binary = binary
        self.inbound = Inbound()
        self.outbound = Outbound()
        self.owes_answer = False
        self._heard_at = now
        self._polled_at = -math.inf

    @property
    def finished(self) -> bool:
        """Whether both streams have ended in good order (UDP-31)."""
        return self.outbound.finished and self.inbound.ended and not self.owes_answer

    @property
    def wake_at(self) -> float:
        """When to call `transmit` and `has_failed` again, if nothing happens before."""
        return min(self.outbound.loss_at, self.outbound.timeout_at, self._poll_at, self._heard_at + _DEAD_SECONDS)

    @property
    def _poll_at(self) -> float:
        """UDP-22, UDP-29"""
        earliest = self._polled_at + 1
        return earliest if self.outbound.waits_for_limit else max(earliest, self._heard_at + _QUIET_SECONDS)

    def has_failed(self, now: float) -> bool:
        """Tell whether the peer has gone silent (UDP-30) or a counter is about to run out (UDP-34)."""
        highest = max(self.outbound.number, self.outbound.length, self.inbound.limit)
        return now >= self._heard_at + _DEAD_SECONDS or highest > _MAX_COUNTER - 2 * MAX_QUEUE

    def accepts(self, packet: Packet) -> bool:
        return self.inbound.accepts(packet) and self.outbound.accepts(packet)

    def receive(self, packet: Packet, now: float) -> list[Chunk]:
        """Take a `data` packet, and return what to pass on."""
        if not self.accepts(packet):
            return []
        if packet.number > self.inbound.ack:
            self._heard_at = now
        self.owes_answer |= bool(packet.chunks)
        self.outbound.acknowledge(packet, now)
        return self.inbound.receive(packet)

    def transmit(self, now: float, *, reading: bool = True) -> list[bytes]:
        """Return the datagrams that are due. While `reading` is false the limit stays, which holds the peer back."""
        outbound, datagrams = self.outbound, []
        if reading and self.inbound.raise_limit():
            self.owes_answer = True
        outbound.find_losses(now)
        while outbound.window_has_room and (chunks := outbound.next_chunks()):
            datagrams.append(self._datagram(chunks, now))
        outbound.unreliable.clear()  # UDP-23
        if now >= outbound.timeout_at:
            datagrams.append(self._datagram(outbound.timeout_chunks(), now))
        if now >= self._poll_at:
            datagrams.append(self._datagram([_POLL], now))
        if self.owes_answer:
            datagrams.append(self._datagram([], now))
        return datagrams

    def _datagram(self, chunks: list[Chunk], now: float) -> bytes:
        inbound = self.inbound
        packet = Packet("data", self.id, number=self.outbound.number + 1, ack=inbound.ack, mask=inbound.mask,
                        received=inbound.received, limit=inbound.limit, chunks=tuple(chunks))
        datagram = write_packet(packet, binary=self.binary)
        self.outbound.record(packet, len(datagram), now)
        self.owes_answer = False
        if chunks == [_POLL]:
            self._polled_at = now
        return datagram


# ---- Connections -----------------------------------------------------------------------------------------------------

_GREETINGS = ("hello", "olleh")
_ALWAYS_RELIABLE = (*_GREETINGS, "bye", "error", "ping", "pong", "resumeAck", *_PATCH_NAMES)  # UDP-24
_CLOSING_ERRORS = ("too-large", "refused", "timeout", "too-slow")


class _Connection(ABC):
    """The rules that hold on every carrier: greeting, checks, errors, the queue and closing."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._binary = False
        self._reader: Reader = TextReader()
        self._player: Player | None = None
        self._closing = False
        self._spoken = False
        self._queue: deque[bytes] = deque()  # whole messages that the carrier has not taken yet
        self._queued = 0
        self._flush_is_due = False
        self._deadline = self._loop.call_later(GREETING_SECONDS, self.fail, "timeout", "no greeting came")
        server._connections.add(self)

    def send(self, message: Message, *, reliable: bool = True) -> None:
        if self._closing:
            return
        data = self._encode(message)
        if not reliable and self._send_unreliably(data):
            return
        if self._queued + len(data) <= MAX_QUEUE:
            self._enqueue(data)
            return
        while len(self._queue) > 1:  # The oldest stays, since it can be the preamble.
            self._queued -= len(self._queue.pop())
        self.fail("too-slow", "the client does not read what it is sent")

    def complain(self, code: str, explanation: str) -> None:
        self.send(message("error", code, explanation))

    def fail(self, code: str, explanation: str) -> None:
        self.close(message("error", code, explanation))

    def close(self, last: Message | None = None) -> None:
        """Handle nothing more, send what is queued and then `last`, and wait for the peer to close."""
        if self._closing:
            return
        if last:
            self._enqueue(self._encode(last))
        self._stop_handling()
        self._deadline = self._loop.call_later(CLOSING_SECONDS, self.abort)
        self._flush_soon()

    @abstractmethod
    def abort(self) -> None:
        """Close at once."""

    @abstractmethod
    def _flush(self) -> None:
        """Give the carrier as much of the queue as it takes, and end the stream after it when closing."""

    def _send_unreliably(self, data: bytes) -> bool:
        """Return False if the message has to go into the stream after all."""
        return False

    def _speak_binary(self) -> None:
        self._binary, self._reader = True, BinaryReader()

    def _encode(self, message: Message) -> bytes:
        return message.frame if self._binary else message.text

    def _enqueue(self, data: bytes) -> None:
        if not self._spoken:
            self._spoken = True
            if self._binary:
                self._enqueue(PREAMBLE)
        self._queue.append(data)
        self._queued += len(data)
        self._flush_soon()

    def _dequeue(self, size: int) -> bytes:
        """Take whole messages from the queue until they reach the size."""
        data = bytearray()
        while self._queue and len(data) < size:
            data += self._queue.popleft()
        self._queued -= len(data)
        return bytes(data)

    def _flush_soon(self) -> None:
        """Wait for the running callback to end, so that its messages share packets."""
        def flush() -> None:
            self._flush_is_due = False
            if self in self._server._connections:
                self._flush()

        if not self._flush_is_due:
            self._flush_is_due = True
            self._loop.call_soon(flush)

    def _stop_handling(self) -> None:
        self._deadline.cancel()
        if self._player and not self._closing:
            self._server._dismiss(self._player)
        self._closing = True

    def _forget(self) -> None:
        self._stop_handling()
        self._queue.clear()
        self._server._connections.discard(self)

    def _receive(self, data: bytes) -> None:
        if not self._closing:
            self._handle_all(self._reader.feed(data))

    def _receive_end(self) -> None:
        self._handle_all(self._reader.end())
        self.close()

    def _handle_all(self, results: Iterable[Message | Fault]) -> None:
        for result in results:
            if self._closing:
                return
            if isinstance(result, Fault) and result.fatal:
                self.fail(result.code, result.explanation)
            elif self._player:
                self._handle(self._player, result)
            elif result.name in _GREETINGS:
                self._greet(result)
            else:
                self._handle_all([message("hello"), result])  # CONN-4

    def _greet(self, greeting: Message | Fault) -> None:
        """CONN-3"""
        if isinstance(greeting, Fault):
            return self.fail(greeting.code, greeting.explanation)
        if not (conformed := CATALOGUE[greeting.name].conform(greeting)):
            return self.fail("wrong-signature", f"the signature of {greeting.name} is s[*s")
        name, pairs = conformed.values
        options = dict(pair.split("=", 1) for pair in pairs if "=" in pair)
        if "gather" in options:
            return self.fail("refused", "this server takes no gathered links")  # ROUTE-15
        self._deadline.cancel()
        self._player = Player(self._server, self, name, options)
        self._server._admit(self._player)

    def _handle(self, player: Player, result: Message | Fault) -> None:
        # Not even a faulty `error` is answered (CONN-18).
        complain = self.complain if result.name != "error" else lambda code, explanation: None
        if isinstance(result, Fault):
            complain(result.code, result.explanation)
        elif not (kind := self._server._kinds.get(result.name)):
            pass  # CONN-12
        elif kind.name in _GREETINGS:
            complain("not-allowed", "a connection has one greeting")
        elif kind.sender == "server":
            complain("not-allowed", f"only a server sends {kind.name}")
        elif not (conformed := kind.conform(result)):
            complain("wrong-signature", f"the signature of {kind.name} is {kind.signature}")
        elif kind.name == "ping":
            self.send(Message("pong", result.signature, result.values))
        elif kind.name == "bye":
            self.close()
        elif (handler := self._server._handlers.get(kind.name)) and not _call(handler, player, *conformed.values):
            complain("internal", f"the game failed to handle {kind.name}")


def _call(callback: Callable[..., object], *arguments: object) -> bool:
    """Run a game's callback, and tell whether it worked. A bug in it must not stop the server."""
    try:
        callback(*arguments)
    except Exception:
        log.exception("a callback of the game failed")
        return False
    return True


# ---- TCP -------------------------------------------------------------------------------------------------------------

_TURN_BYTES = 16_384  # what one connection reads or writes at a time, so that the others get their turn


class _TcpConnection(_Connection, asyncio.BufferedProtocol):
    _transport: asyncio.Transport

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self._inbox = bytearray(_TURN_BYTES)
        self._heard = False
        self._input_ended = False
        self._paused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        with contextlib.suppress(OSError):  # The client can be gone already.
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        if len(self._server._connections) > MAX_CONNECTIONS:
            self.fail("refused", "the server is full")

    def get_buffer(self, sizehint: int) -> bytearray:
        return self._inbox

    def buffer_updated(self, nbytes: int) -> None:
        if not self._heard and self._inbox[0] == PREAMBLE[0]:
            self._speak_binary()
        self._heard = True
        self._receive(bytes(self._inbox[:nbytes]))

    def eof_received(self) -> bool:
        self._input_ended = True
        self._receive_end()
        self._flush_soon()
        return True  # The replies still have to go out (CONN-25).

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False
        self._flush_soon()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()

    def abort(self) -> None:
        self._transport.abort()

    def _flush(self) -> None:
        while self._queue and not self._paused and not self._transport.is_closing():
            self._transport.write(self._dequeue(_TURN_BYTES))
        if self._queue or not self._closing:
            return
        if self._input_ended:
            self._transport.close()
            return
        try:
            self._transport.write_eof()  # Reading goes on, since unread input would reset the socket (CONN-26).
        except OSError:
            self.abort()


# ---- UDP -------------------------------------------------------------------------------------------------------------

_Address = tuple[Any, ...]
_COOKIE_PERIOD = 20  # seconds; a cookie is good in its own period and the next (UDP-4)
_MAX_CLOSED_IDS = 100_000
_BUSY_QUEUE = 2**18  # with more bytes than this still to send, the client is held back (UDP-17)


class _UdpConnection(_Connection):
    def __init__(self, server: Server, endpoint: _UdpEndpoint, id: bytes, address: _Address, binary: bool) -> None:
        super().__init__(server)
        self.session = Session(id, self._loop.time(), binary=binary)
        self.address = address
        self.addresses_proved = 1
        self._endpoint = endpoint
        self._timer: asyncio.TimerHandle | None = None
        if binary:
            self._speak_binary()

    def answer(self) -> None:
        self.session.owes_answer = True
        self._flush_soon()

    def receive_packet(self, packet: Packet) -> None:
        for chunk in self.session.receive(packet, self._loop.time()):
            if chunk.kind == "stream":
                self._receive(chunk.data)
            elif chunk.kind == "final":
                self._receive_end()
            elif self._player:  # UDP-28
                reader = BinaryReader(preamble=False) if self._binary else TextReader()
                self._handle_all(result for result in reader.feed(chunk.data) if isinstance(result, Message))
        self._flush_soon()

    def abort(self) -> None:
        self._endpoint.send(write_packet(Packet("stop", self.session.id), binary=self._binary), self.address)
        self.release()

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._forget()
        self._endpoint.release(self.session.id)

    def _send_unreliably(self, data: bytes) -> bool:
        if len(data) > _MAX_CHUNK:
            return False  # UDP-25
        outbound = self.session.outbound
        outbound.unreliable.append(Chunk("unreliable", outbound.length + self._queued, data))
        self._flush_soon()
        return True

    def _flush(self) -> None:
        session, now = self.session, self._loop.time()
        if session.has_failed(now):
            return self.abort()
        # Only what the window could take leaves the queue, where CONN-38 can still discard it.
        session.outbound.unsent += self._dequeue(2 * _SEND_WINDOW - len(session.outbound.unsent))
        session.outbound.closing = self._closing and not self._queue
        for datagram in session.transmit(now, reading=self._closing or self._queued < _BUSY_QUEUE):
            self._endpoint.send(datagram, self.address)
        if session.finished:
            return self.release()
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_at(session.wake_at, self._flush_soon)


class _UdpEndpoint(asyncio.DatagramProtocol):
    """The UDP socket. It proves addresses, and finds each packet's connection."""

    _transport: asyncio.DatagramTransport

    def __init__(self, server: Server) -> None:
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._secret = secrets.token_bytes(32)
        self._open: dict[bytes, _UdpConnection] = {}
        self._closed: set[bytes] = set()  # ids whose cookies can still be good (UDP-8)
        self._paused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False

    def send(self, datagram: bytes, address: _Address) -> None:
        if not self._paused:  # A full socket loses packets, as the network would.
            self._transport.sendto(datagram, address)

    def release(self, id: bytes) -> None:
        del self._open[id]
        self._closed.add(id)
        self._loop.call_later(2 * _COOKIE_PERIOD, self._closed.discard, id)

    def datagram_received(self, data: bytes, addr: _Address) -> None:
        if not (packet := read_packet(data)):
            return
        binary, connection = _is_binary(data), self._open.get(packet.id)
        answer = None
        if not connection:
            answer = self._from_stranger(packet, addr, binary)
        elif binary != connection.session.binary:
            return  # UDP-2
        elif addr != connection.address:
            answer = self._from_new_address(packet, addr, connection)
        elif packet.kind == "data":
            connection.receive_packet(packet)
        elif packet.kind == "open":
            connection.answer()  # UDP-7
        elif packet.kind == "stop":
            connection.release()  # UDP-32
        if answer:
            self.send(write_packet(answer, binary=binary), addr)

    def _from_stranger(self, packet: Packet, address: _Address, binary: bool) -> Packet | None:
        if packet.kind == "move" or packet.kind == "data" and packet.ack:
            return Packet("stop", packet.id)  # UDP-33
        if packet.kind != "open" or packet.id in self._closed:
            return None
        if not self._has_good_cookie(packet, address, proved=0):
            return Packet("test", packet.id, self._cookie(packet.id, address, proved=0))
        if self._server._has_room and len(self._closed) < _MAX_CLOSED_IDS:
            self._open[packet.id] = _UdpConnection(self._server, self, packet.id, address, binary)
            self._open[packet.id].answer()
        return None

    def _from_new_address(self, packet: Packet, address: _Address, connection: _UdpConnection) -> Packet | None:
        """UDP-10, UDP-11"""
        session, proved = connection.session, connection.addresses_proved
        if packet.kind == "data" and packet.number > session.inbound.ack and session.accepts(packet):
            return Packet("test", packet.id, self._cookie(packet.id, address, proved))
        if packet.kind in ("open", "move") and self._has_good_cookie(packet, address, proved):
            connection.address = address
            connection.addresses_proved += 1
            connection.answer()
        return None

    def _cookie(self, id: bytes, address: _Address, proved: int, age: int = 0) -> bytes:
        period = int(self._loop.time() // _COOKIE_PERIOD) - age
        return hmac.digest(self._secret, repr((id, address, proved, period)).encode(), "sha256")[:8]

    def _has_good_cookie(self, packet: Packet, address: _Address, proved: int) -> bool:
        return any(hmac.compare_digest(packet.cookie, self._cookie(packet.id, address, proved, age)) for age in (0, 1))


def _bind(host: str, port: int, attempts: int = 20) -> tuple[socket.socket, socket.socket]:
    """Return a TCP and a UDP socket with the same port number."""
    family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    tcp = socket.create_server(address, family=family)
    udp = socket.socket(family, socket.SOCK_DGRAM)
    try:
        udp.bind(tcp.getsockname())
    except OSError as error:
        tcp.close()
        udp.close()
        if port or error.errno != errno.EADDRINUSE or attempts == 1:
            raise
        return _bind(host, port, attempts - 1)  # The port that was free for TCP is taken for UDP.
    return tcp, udp


# ---- Players and the server ------------------------------------------------------------------------------------------

_Handler = TypeVar("_Handler", bound=Callable[..., object])
_CHAT_PIECE = 10_000  # characters; they fit in a message even if each is written as a six-byte escape


class Player:
    """A client that has been admitted. Sending to one that has left does nothing."""

    def __init__(self, server: Server, connection: _Connection, name: str, options: dict[str, str]) -> None:
        self.id = next(server._player_ids)
        self.name = "".join(filter(str.isprintable, name)).strip()[:MAX_NAME].rstrip() or f"player{self.id}"
        self.options = options  # of its greeting, such as "token"
        self._server = server
        self._connection = connection
        self._control_ranges: dict[int, tuple[int, int]] = {}

    def send(self, name: str | Message, *values: Any, reliable: bool = True) -> None:
        """Send a message to this player alone. Over UDP, one that is not `reliable` can be lost."""
        self._deliver(*self._server._prepare(name, values, reliable))

    def close(self, reason: str = "") -> None:
        """Say `bye` to this player."""
        self._connection.close(message("bye", reason))

    def _deliver(self, outgoing: Message, reliable: bool = True) -> None:
        if outgoing.name == "bye" or outgoing.name == "error" and outgoing.values[0] in _CLOSING_ERRORS:
            return self._connection.close(outgoing)  # CONN-17, CONN-23
        if outgoing.name == "controlDef":
            _, _, id, low, high, _ = outgoing.values
            self._control_ranges[id] = low, max(low, high)
        elif outgoing.name == "controlRemove":
            self._control_ranges.pop(outgoing.values[0], None)
        self._connection.send(outgoing, reliable=reliable)


class Server:
    """A game's one room. The `on_` methods and `every` are decorators, and all callbacks run on the event loop."""

    def __init__(self, name: str, *, room: str = "main") -> None:
        self.name = name
        self.room = room
        self._kinds = dict(CATALOGUE)
        self.scene = Scene(self._kinds)  # what `broadcast` has stored for late joiners
        self._players: dict[int, Player] = {}
        self._player_ids = itertools.count(1)
        self._connections: set[_Connection] = set()
        self._handlers: dict[str, Callable[..., object]] = {"chatMSG": self._relay_chat}
        self._join: Callable[[Player], object] = lambda player: None
        self._leave: Callable[[Player], object] = lambda player: None
        self._ticks: list[tuple[float, Callable[[], object]]] = []
        self._accepting = False

    @property
    def players(self) -> list[Player]:
        """Those present, in the order of their arrival."""
        return list(self._players.values())

    def on_join(self, callback: Callable[[Player], object]) -> Callable[[Player], object]:
        """Call callback(player) when a player has been sent `olleh` and the scene."""
        self._join = callback
        return callback

    def on_leave(self, callback: Callable[[Player], object]) -> Callable[[Player], object]:
        """Call callback(player) once for each player that goes, for whatever reason."""
        self._leave = callback
        return callback

    def on_control(self, callback: Callable[[Player, int, int], object]) -> Callable[[Player, int, int], object]:
        """Call callback(player, id, value) for controls that the player has been sent, within range (CONN-30)."""
        def handle(player: Player, id: int, value: int) -> None:
            if id in player._control_ranges:
                low, high = player._control_ranges[id]
                callback(player, id, min(max(value, low), high))

        self._handlers["control"] = handle
        return callback

    def on_message(self, name: str) -> Callable[[_Handler], _Handler]:
        """Call callback(player, *values) for messages of a known name. One for `chatMSG` replaces the relay."""
        if self._kind(name).sender == "server" or name in (*_GREETINGS, "bye", "ping", "control"):
            raise ValueError(f"{name} never reaches on_message")

        def register(callback: _Handler) -> _Handler:
            self._handlers[name] = callback
            return callback

        return register

    def every(self, seconds: float) -> Callable[[_Handler], _Handler]:
        """Call callback() at this interval. Ticks that a busy machine misses are skipped."""
        def register(callback: _Handler) -> _Handler:
            self._ticks.append((seconds, callback))
            return callback

        return register

    def define(self, name: str, signature: str = "", *, sender: Literal["client", "server", "both"] = "both",
               defaults: tuple[Any, ...] = (), key: Key | None = None) -> None:
        """Make a message of the game's own known, to send and to receive."""
        if not _NAME.fullmatch(name) or "." not in name:
            raise ValueError(f"{name!r} is not a name with a dot in it, such as 'tank.hit'")  # MSG-2
        split_signature(signature)
        self._kinds[name] = Kind(name, signature, 0, sender, defaults, key)

    def broadcast(self, name: str | Message, *values: Any, reliable: bool = True) -> None:
        """Send a message to every player and, if it has a key, keep it for those who join later."""
        outgoing, reliable = self._prepare(name, values, reliable)
        self.scene.store(outgoing)
        for player in self.players:
            player._deliver(outgoing, reliable)

    def main(self) -> None:
        """Be the program: take --host and --port, and serve until SIGINT or SIGTERM."""
        parser = argparse.ArgumentParser(description=f"{self.name}, a z* server.", exit_on_error=False)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=7777, help="for TCP and UDP; 0 picks one (default: 7777)")
        try:
            arguments, unknown = parser.parse_known_args()
        except argparse.ArgumentError as error:
            sys.exit(f"{parser.prog}: {error}")
        if unknown:
            sys.exit(f"{parser.prog}: unknown argument {unknown[0]}; see --help")
        if arguments.port not in _INTEGERS["port"]:
            sys.exit(f"{parser.prog}: --port must be from 0 to 65535")
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
        try:
            asyncio.run(self._serve_until_signal(arguments.host, arguments.port))
        except (OSError, UnicodeError) as error:
            sys.exit(f"{parser.prog}: cannot listen on {arguments.host} port {arguments.port}: {error}")
        except KeyboardInterrupt:
            pass

    @contextlib.asynccontextmanager
    async def listen(self, host: str = "127.0.0.1", port: int = 7777) -> AsyncIterator[tuple[str, int]]:
        """Serve for the length of an `async with` block, which gets the host and port. Then say `bye` to everyone."""
        loop = asyncio.get_running_loop()
        tcp, udp = _bind(host, port)
        self._accepting = True
        listener = await loop.create_server(lambda: _TcpConnection(self), sock=tcp, backlog=512)
        datagrams, _ = await loop.create_datagram_endpoint(lambda: _UdpEndpoint(self), sock=udp)
        tickers = [loop.create_task(self._tick(*tick)) for tick in self._ticks]
        try:
            yield tcp.getsockname()[:2]
        finally:
            self._accepting = False
            listener.close()
            for ticker in tickers:
                ticker.cancel()
            await self._close_connections()
            datagrams.close()
            await asyncio.sleep(0)  # Transports close their sockets in the loop's next turn.

    async def _serve_until_signal(self, host: str, port: int) -> None:
        stop = asyncio.Event()
        with contextlib.suppress(NotImplementedError):  # On Windows, Ctrl-C cancels this task instead.
            for number in signal.SIGINT, signal.SIGTERM:
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with self.listen(host, port) as (host, port):
            print(f"listening on zstar://{f'[{host}]' if ':' in host else host}:{port}/", flush=True)
            await stop.wait()

    async def _close_connections(self) -> None:
        for player in self.players:
            player.close("the server is shutting down")
        for connection in list(self._connections):
            connection.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):  # CONN-26
                while self._connections:
                    await asyncio.sleep(0.01)
        for connection in list(self._connections):
            connection.abort()

    async def _tick(self, seconds: float, callback: Callable[[], object]) -> None:
        clock = asyncio.get_running_loop().time
        due = clock()
        while True:
            due = max(due + seconds, clock())
            await asyncio.sleep(due - clock())
            _call(callback)

    @property
    def _has_room(self) -> bool:
        return self._accepting and len(self._connections) < MAX_CONNECTIONS

    def _kind(self, name: str) -> Kind:
        if name not in self._kinds:
            raise ValueError(f"{name} is neither in the catalogue nor defined by the game")
        return self._kinds[name]

    def _prepare(self, name: str | Message, values: tuple[Any, ...], reliable: bool) -> tuple[Message, bool]:
        """Check what a game wants to send. Return it whole, and whether it has to be reliable."""
        given = name if isinstance(name, Message) else self._kind(name).make(*values)
        if isinstance(name, Message) and (values or given.address or given.port):
            raise ValueError("a Message is sent with no further values, and with address and port 0")
        kind = self._kinds.get(given.name) or Kind(given.name, None)
        if kind.sender == "client" or kind.name in ("olleh", "pong"):
            raise ValueError(f"a game does not send {kind.name}")
        if not (outgoing := kind.conform(given)):
            raise ValueError(f"the signature of {kind.name} is {kind.signature}")
        is_removal = kind.key is not None and kind.key.aspect is None
        return outgoing, reliable or is_removal or kind.name in _ALWAYS_RELIABLE

    def _admit(self, player: Player) -> None:
        log.info("%s (%d) joined", player.name, player.id)
        self._players[player.id] = player
        options = ["version=1", f"room={self.room}", f"player={player.name}", f"id={player.id}"]
        for outgoing in message("olleh", self.name, options), *self.scene:
            player._deliver(outgoing)
        if not _call(self._join, player):
            player.send("error", "internal", "the game failed to handle the greeting")

    def _dismiss(self, player: Player) -> None:
        log.info("%s (%d) left", player.name, player.id)
        del self._players[player.id]
        # A player can go in the middle of a broadcast, which must not be interleaved with the callback's own.
        asyncio.get_running_loop().call_soon(_call, self._leave, player)

    def _relay_chat(self, player: Player, text: str, channel: int) -> None:
        if channel != 0:
            return player.send("error", "not-allowed", f"you are not in channel {channel}")  # CONN-28
        whole = message("chatMSG", f"{player.name}: {text}", 0)
        if len(whole.text) <= MAX_MESSAGE:  # Its frame is shorter still.
            return self.broadcast(whole)
        for start in range(0, len(text), _CHAT_PIECE):  # CONN-39
            self.broadcast("chatMSG", f"{player.name}: {text[start:start + _CHAT_PIECE]}", 0)
