"""Offers the codec of zstar.py to `zstar conform --codec`: a JSON request a line in, a JSON answer a line out."""

import base64
import json
import re
import sys
from collections.abc import Callable
from typing import Any

import zstar

Json = dict[str, Any]
DATA_FIELDS = ("number", "ack", "mask", "received", "limit")


def scalar_to_json(scalar: str, value: Any) -> Any:
    if scalar == "b":
        return base64.b64encode(value).decode()
    return str(value) if scalar == "l" else value


def scalar_from_json(scalar: str, value: Any) -> Any:
    """Convert what needs it, and leave the other checks to zstar.Message."""
    if isinstance(value, bool) or scalar == "l" and not re.fullmatch(r"[+-]?[0-9]+", value):
        raise ValueError(f"no value for '{scalar}'")
    if scalar == "l" or scalar == "i" and isinstance(value, float) and value.is_integer():
        return int(value)
    return base64.b64decode(value, validate=True) if scalar == "b" else value


def convert_values(signature: str, values: Any, convert: Callable[[str, Any], Any]) -> list[Any]:
    return [
        [convert(item[-1], element) for element in value] if isinstance(value, (list, tuple)) else convert(item, value)
        for item, value in zip(zstar.split_signature(signature), values, strict=True)
    ]


def message_from_json(given: Json) -> zstar.Message:
    fields: Json = {"address": 0, "port": 0, "signature": "", "values": [], **given}
    values = convert_values(fields["signature"], fields["values"], scalar_from_json)
    return zstar.Message(fields["name"], fields["signature"], tuple(values), fields["address"], fields["port"])


def result_to_json(result: zstar.Message | zstar.Fault, position: str) -> Json:
    if isinstance(result, zstar.Fault):
        return {"error": result.code, position: result.position}
    return {"address": result.address, "port": result.port, "name": result.name, "signature": result.signature,
            "values": convert_values(result.signature, result.values, scalar_to_json)}


def read(request: Json) -> Json:
    binary = request["format"] == "binary"
    file = request.get("source") == "file"
    reader = zstar.BinaryReader(file=file) if binary else zstar.TextReader(file=file)
    results = [result for piece in request["pieces"] for result in reader.feed(bytes.fromhex(piece))]
    if request["end"]:
        results += reader.end()
    return {"results": [result_to_json(result, "offset" if binary else "line") for result in results]}


def write(request: Json) -> Json:
    try:
        message = message_from_json(request["message"])
    except (KeyError, TypeError, ValueError):
        return {"refused": True}
    return {"hex": (zstar.PREAMBLE + message.frame if request["format"] == "binary" else message.text).hex()}


def split(request: Json) -> Json:
    try:
        return {"items": zstar.split_signature(request["signature"])}
    except ValueError:
        return {"items": None}


def read_packet(request: Json) -> Json:
    packet = zstar.read_packet(bytes.fromhex(request["hex"]))
    if not packet:
        return {"packet": None}
    fields: Json = {"kind": packet.kind, "id": packet.id.hex()}
    if packet.cookie:
        fields["cookie"] = packet.cookie.hex()
    if packet.kind == "data":
        fields |= {name: getattr(packet, name) for name in DATA_FIELDS}
        fields["chunks"] = [{"kind": kind, "offset": at, "bytes": data.hex()} for kind, at, data in packet.chunks]
    return {"packet": fields}


def write_packet(request: Json) -> Json:
    fields = request["packet"]
    chunks = tuple(zstar.Chunk(c["kind"], c["offset"], bytes.fromhex(c["bytes"])) for c in fields.get("chunks", []))
    packet = zstar.Packet(fields["kind"], bytes.fromhex(fields["id"]), bytes.fromhex(fields.get("cookie", "")),
                          chunks=chunks, **{name: fields.get(name, 0) for name in DATA_FIELDS})
    return {"hex": zstar.write_packet(packet, binary=request["format"] == "binary").hex()}


def receive(request: Json) -> Json:
    """Chunks and deliveries have the form of receiving.json, with their bytes as ASCII."""
    session = zstar.Session(bytes(8), now=0, binary=False)
    delivered: list[Json] = []
    for fields in request["packets"]:
        chunks = tuple(zstar.Chunk(kind, offset, text.encode()) for kind, offset, text in fields["chunks"])
        packet = zstar.Packet("data", session.id, chunks=chunks, **{name: fields[name] for name in DATA_FIELDS})
        for kind, _, data in session.receive(packet, now=0):
            if kind == "final":
                delivered.append({"end": True})
            elif kind == "stream" and delivered and "stream" in delivered[-1]:
                delivered[-1]["stream"] += data.decode()
            else:
                delivered.append({kind: data.decode()})
    inbound = session.inbound
    return {"delivered": delivered, "ack": inbound.ack, "mask": inbound.mask, "received": inbound.received}


def value_to_json(value: zstar.Value) -> Any:
    if isinstance(value, zstar.Ref):
        return {"r": value.id}
    if value is zstar.UNDEFINED:
        return {"u": True}
    return {"l": str(value)} if type(value) is int else value


def replicate(request: Json) -> Json:
    replica = zstar.Replica()
    outcomes = [replica.take(message_from_json(message)) for message in request["messages"]]
    nodes = {id: [node.kind, *map(value_to_json, node.contents)] for id, node in replica.nodes.items()}
    return {"nodes": None if replica.fault else nodes, "resends": sum(outcome.resend for outcome in outcomes)}


ACTIONS = {"read": read, "write": write, "split": split, "readPacket": read_packet, "writePacket": write_packet,
           "receive": receive, "replicate": replicate}


def answer(line: bytes) -> str:
    # int("-0") would lose the sign that an `f` or a `d` keeps.
    request = json.loads(line, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))
    if request["do"] not in ACTIONS or request.get("format", "text") not in ("text", "binary"):
        return json.dumps({"unsupported": True})
    return json.dumps(ACTIONS[request["do"]](request))


if __name__ == "__main__":
    for request_line in sys.stdin.buffer:
        print(answer(request_line), flush=True)
