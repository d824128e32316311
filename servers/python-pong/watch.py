"""Prints a server's state as a line of JSON after each patch: python3 watch.py zstar://HOST:PORT/"""

import json
import socket
import sys
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import zstar

Send = Callable[[zstar.Message], None]


def to_json(value: Any, parents: tuple[int, ...] = ()) -> Any:
    if id(value) in parents:
        return "[circular]"
    if isinstance(value, (dict, zstar.Pairs)):
        pairs = value.items() if isinstance(value, dict) else value
        return {key if isinstance(key, str) else json.dumps(to_json(key)): to_json(item, (*parents, id(value)))
                for key, item in pairs}
    if isinstance(value, list):
        return [to_json(item, (*parents, id(value))) for item in value]
    if isinstance(value, float) and repr(value).endswith(".0") and repr(value) != "-0.0":
        return int(value)
    return None if value is zstar.UNDEFINED else value


def check(result: zstar.Message | zstar.Fault, send: Send) -> zstar.Message | None:
    """Return a known, good message with its defaults, and answer a bad one (CONN-12 to CONN-18)."""
    if isinstance(result, zstar.Fault):
        complaint = result.code, result.explanation
        if result.fatal:
            send(zstar.message("error", *complaint))
            raise ConnectionError(result.explanation)
    elif not (kind := zstar.CATALOGUE.get(result.name)):
        return None
    elif kind.sender == "client" or kind.name == "olleh":
        complaint = "not-allowed", f"a server cannot send {kind.name} here"
    elif conformed := kind.conform(result):
        return conformed
    else:
        complaint = "wrong-signature", f"the signature of {kind.name} is {kind.signature}"
    if result.name != "error":
        send(zstar.message("error", *complaint))
    return None


def watch(results: Iterator[zstar.Message | zstar.Fault], send: Send) -> None:
    """Return on `bye`, and raise ConnectionError at any other end."""
    first = next(results, None)
    if not isinstance(first, zstar.Message) or first.name != "olleh" or not zstar.CATALOGUE["olleh"].conform(first):
        refusal = first.values if isinstance(first, zstar.Message) and first.name == "error" else None
        raise ConnectionError(f"the server refused: {refusal}" if refusal else "the server did not greet")  # CONN-9
    replica = zstar.Replica()
    for result in results:
        message = check(result, send)
        outcome = replica.take(result)
        if outcome.applied:
            print(json.dumps(to_json(replica.state()), separators=(",", ":")), flush=True)
        if outcome.resend:
            print(f"asking for a snapshot: {replica.fault or 'a sum is wrong'}", file=sys.stderr)
            send(zstar.message("stateResend"))
        match message:
            case zstar.Message("ping", signature, values):
                send(zstar.Message("pong", signature, values))
            case zstar.Message("error", _, values):
                print(f"the server reports {values}", file=sys.stderr)  # A tuple's form escapes controls (CONN-29).
            case zstar.Message("bye"):
                return
    raise ConnectionError("the server closed with no bye")


def main(address: str) -> None:
    url = urlsplit(address)
    if url.scheme not in ("zstar", "zstar+bin") or not url.hostname:
        raise ValueError("the URL must be zstar://HOST:PORT/ or zstar+bin://HOST:PORT/")
    binary = url.scheme == "zstar+bin"
    room = parse_qs(url.query, keep_blank_values=True).get("room", [unquote(url.path[1:])])[0]  # CAR-2
    reader = zstar.BinaryReader() if binary else zstar.TextReader()
    with socket.create_connection((url.hostname, 7777 if url.port is None else url.port)) as server:
        def send(message: zstar.Message) -> None:
            server.sendall(message.frame if binary else message.text)

        server.sendall(zstar.PREAMBLE if binary else b"")
        send(zstar.message("hello", "watch", [f"room={room}"] if room else []))
        try:
            watch((result for data in iter(lambda: server.recv(65536), b"") for result in reader.feed(data)), send)
        except KeyboardInterrupt:
            send(zstar.message("bye"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python3 watch.py zstar://HOST:PORT/")
    try:
        main(sys.argv[1])
    except (OSError, ValueError, RecursionError) as error:
        sys.exit(f"watch.py: {error}")
