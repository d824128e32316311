"""The standard's test vectors, fed through the adapter, and what they leave out."""

import json
import random
import struct
import unittest
from pathlib import Path

import adapter
import zstar

SPEC = Path(__file__).resolve().parents[3] / "spec"
needs_spec = unittest.skipUnless((SPEC / "catalogue.json").exists(), "the standard is not at ../../spec")


def load(name):
    return json.loads((SPEC / name).read_text(encoding="utf-8"))


def ask(do, **request):
    return json.loads(adapter.answer(json.dumps({"do": do, **request}).encode()))


def comparable(result):
    """Floats become their bytes, which rounds an `f` and tells 0 from -0."""
    if "error" in result:
        return result
    values = adapter.convert_values(result["signature"], result["values"],
                                    lambda scalar, x: struct.pack(scalar, x) if scalar in "fd" else x)
    return {"address": 0, "port": 0, **result, "values": values}


def without_spaces(packet):
    for chunk in packet.get("chunks", []) if packet else []:
        chunk["bytes"] = chunk["bytes"].replace(" ", "")
    return packet


@needs_spec
class VectorTest(unittest.TestCase):
    def assert_reads(self, format, source, data, expected):
        for pieces in [data.hex()], [f"{byte:02x}" for byte in data]:
            results = ask("read", format=format, source=source, pieces=pieces, end=True)["results"]
            self.assertEqual(list(map(comparable, results)), list(map(comparable, expected)))

    def test_messages(self):
        for case in load("vectors/messages.json"):
            forms = {"text": case["text"].encode(), "binary": zstar.PREAMBLE + bytes.fromhex(case["frame"])}
            for format, data in forms.items():
                with self.subTest(case["name"], format=format):
                    self.assertEqual(ask("write", format=format, message=case["message"]), {"hex": data.hex()})
                    self.assert_reads(format, "connection", data, [case["message"]])

    def test_signatures(self):
        for case in load("vectors/signatures.json"):
            with self.subTest(case["name"]):
                self.assertEqual(ask("split", signature=case["signature"]), {"items": case["items"]})

    def test_text(self):
        for case in load("vectors/text.json"):
            with self.subTest(case["name"]):
                data = bytes.fromhex(case["hex"]) if "hex" in case else case["input"].encode()
                self.assert_reads("text", case["source"], data, case["results"])

    def test_binary(self):
        for case in load("vectors/binary.json"):
            for source in "file", "connection":
                with self.subTest(case["name"], source=source):
                    self.assert_reads("binary", source, bytes.fromhex(case["hex"]), case["results"])

    def test_packets(self):
        for case in load("vectors/packets.json"):
            packet = without_spaces(case.get("packet") or case["result"])
            forms = {"text": case["text"].encode()} if "text" in case else {}
            forms |= {"binary": bytes.fromhex(case["hex"])} if "hex" in case else {}
            for format, data in forms.items():
                with self.subTest(case["name"], format=format):
                    self.assertEqual(ask("readPacket", hex=data.hex()), {"packet": packet})
                    if "packet" in case:
                        self.assertEqual(ask("writePacket", format=format, packet=packet), {"hex": data.hex()})

    def test_receiving(self):
        for case in load("vectors/receiving.json"):
            with self.subTest(case["name"]):
                packets = [{"ack": 0, "mask": 0, "received": 0, "limit": 16384, **given} for given in case["packets"]]
                expected = {name: case[name] for name in ("delivered", "ack", "mask", "received")}
                self.assertEqual(ask("receive", packets=packets), expected)

    def test_the_catalogue_is_the_standards(self):
        entries = load("catalogue.json")["messages"]
        self.assertEqual(list(zstar.CATALOGUE), [entry["name"] for entry in entries])
        for entry in entries:
            fields, key = entry["fields"], entry["key"]
            defaults = [field["default"] for field in fields[entry["required"]:]]
            if key and isinstance(key["id"], int):
                key = [key["family"], key["aspect"], 0, key["id"]]
            elif key:
                key = [key["family"], key["aspect"], [field["name"] for field in fields].index(key["id"]), None]
            self.assertEqual(json.loads(json.dumps(zstar.CATALOGUE[entry["name"]])),
                             [entry["name"], entry["signature"], entry["code"] or 0, entry["direction"], defaults, key])


class CodecTest(unittest.TestCase):
    def test_the_json_format_is_unsupported(self):
        self.assertEqual(ask("read", format="json", source="file", pieces=[], end=True), {"unsupported": True})

    def test_a_message_that_cannot_be_written_is_refused(self):
        for signature, values in [("i", [2**31]), ("i", [1.5]), ("i", ["1"]), ("l", [1]), ("f", [1e39]), ("ii", [1]),
                                  ("d", [10**400]), ("s", ["\ud800"]), ("[2i", [[1]]), ("[*i", [1]), ("x", [1])]:
            with self.subTest(signature=signature, values=values):
                message = {"name": "t", "signature": signature, "values": values}
                self.assertEqual(ask("write", format="text", message=message), {"refused": True})

    def test_floats_read_back(self):
        generator = random.Random(1)
        for scalar, size in ("f", 4), ("d", 8):
            numbers = [struct.unpack(scalar, generator.randbytes(size))[0] for _ in range(2000)]
            message = zstar.Message("t", "[*" + scalar, ([x for x in numbers if x - x == 0],))
            self.assertEqual(zstar.TextReader(file=True).feed(message.text), [message])

    def test_a_power_of_two_can_round_up_to_fewer_digits(self):
        self.assertEqual(zstar.Message("t", "f", (2.0**90,)).text, b"0 0 t f\n1.2379401e+27\n\n")

    def test_an_integer_can_have_thousands_of_digits(self):
        good, bad = zstar.TextReader().feed(b"0 0 t i\n" + b"0" * 9000 + b"7\n\n0 0 t i\n" + b"7" * 9000 + b"\n\n")
        self.assertEqual((good.values, bad.code), ((7,), "bad-value"))

    def test_the_size_limit_is_exact(self):
        for reader, form, start in [(zstar.TextReader, "text", b"\xef\xbb\xbf\n"),
                                    (zstar.BinaryReader, "frame", zstar.PREAMBLE)]:
            overhead = len(getattr(zstar.message("bye", "x" * 60000), form)) - 60000
            fits, too_large = (zstar.message("bye", "x" * (size - overhead)) for size in (65536, 65537))
            self.assertEqual(reader().feed(start + getattr(fits, form)), [fits])
            self.assertEqual(reader().feed(start + getattr(too_large, form))[0].code, "too-large")


class SceneTest(unittest.TestCase):
    def test_it_keeps_the_newest_of_each_key_in_order(self):
        scene = zstar.Scene()
        shape, move = zstar.message("meshShape", 2, "box"), zstar.message("objectMove", 7, 2, (4, 0, 0), 0.5)
        for message in (zstar.message("object", 7, 2, (0, 0, 0)), shape, move, zstar.message("soundPlay", 1),
                        zstar.message("objectColor", 8, (1, 0, 0, 1)), zstar.message("objectRemove", 8)):
            scene.store(message)
        self.assertEqual(list(scene), [shape, move])
        self.assertIn(move, scene)
        self.assertNotIn(zstar.message("meshShape", 2, "cone"), scene)
