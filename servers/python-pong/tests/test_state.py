"""Replicas: the standard's vectors, what they leave out, and watch.py against a real server."""

import asyncio
import json
import sys
import unittest
from asyncio.subprocess import PIPE
from unittest import mock

import watch
import zstar
from tests.clients import PATIENCE, ServerTestCase
from tests.test_codec import ask, load, needs_spec
from zstar import Message, Outcome, message

RESET, END = message("stateReset"), message("stateEnd", 0)
SNAPSHOT = [RESET, message("stateNew", [0, 1, 1, 1], "oams"),
            message("stateFields", [0], ["list", "map", "set", "x"], "rrrd", [1, 2, 3], [], [1.5]), END]
STEP = message("stateSteps", [0], ["x"], 100, [25])
FAULT = message("stateDrop", [9])
WRONG_SUM = message("stateSum", 0, 3, 1)


def exact(data):
    """Tell True from 1 and 0 from -0, but not 1 from 1.0."""
    return json.dumps(json.loads(json.dumps(data), parse_int=float), sort_keys=True)


@needs_spec
class VectorTest(unittest.TestCase):
    def test_state(self):
        for case in load("vectors/state.json"):
            with self.subTest(case["name"]):
                self.assertEqual(exact(ask("replicate", messages=case["messages"])),
                                 exact({"nodes": case["nodes"], "resends": case["resends"]}))


class ReplicaTest(unittest.TestCase):
    def setUp(self):
        self.replica = zstar.Replica()
        self.take(*SNAPSHOT)

    def take(self, *messages):
        return [self.replica.take(each) for each in messages][-1]

    def test_plain_data_keeps_types_and_circles(self):
        self.take(message("stateEntries", 2, "TninlusF", [1], [], [], ["1", "1"]),
                  message("stateEntries", 3, "Fdi", [0], [], [-0.0]), message("stateSplice", 1, 0, 0, "r", [0]), END)
        state = self.replica.state()
        self.assertEqual(repr(state["map"]), repr([(True, None), (1.0, None), (1, zstar.UNDEFINED), ("1", False)]))
        self.assertEqual(repr(state["set"]), "[False, 0.0]")
        self.assertIs(state["list"][0], state)

    def test_a_faulty_patch_and_those_after_it_change_nothing(self):
        self.assertEqual(self.take(STEP, FAULT, END), Outcome(applied=False, resend=True))
        self.assertEqual(self.take(STEP, END), Outcome(applied=False, resend=False))
        self.assertEqual(self.replica.state()["x"], 1.5)

    def test_patches_go_on_after_a_wrong_sum_with_one_request(self):
        self.assertEqual(self.take(WRONG_SUM, END), Outcome(applied=True, resend=True))
        self.assertEqual(self.take(STEP, WRONG_SUM, message("stateEnd", 50)), Outcome(applied=True, resend=False))
        self.assertEqual((self.replica.state()["x"], self.replica.time), (1.75, 50))
        self.assertTrue(self.take(*SNAPSHOT, WRONG_SUM, END).resend)

    def test_a_faulty_snapshot_is_asked_for_again(self):
        self.take(FAULT, END)
        self.assertEqual(self.take(RESET, FAULT, END), Outcome(applied=False, resend=True))
        self.assertEqual(self.replica.state()["x"], 1.5)

    def test_further_faults(self):
        for faulty in [
            message("stateNew", [2**31 - 1, 1], "o"), message("stateNew", [9], "oq"), message("stateNew", [9], ""),
            message("stateSplice", 1, -1, 1, ""), message("stateSplice", 1, 1, -1, ""), message("stateSum", 1, 0, 0),
            message("stateSteps", [0], ["x"], 1.7e308, [0]), message("stateSteps", [0], ["x"], 5e-324, [1]),
            message("stateSteps", [0], ["x"], 1, []), message("stateSteps", [0], ["y"], 1, [1]),
            message("stateEntries", 1, ""), message("stateEntries", 2, "nn"), message("stateFields", [1], [], ""),
            *(message("stateEntries", 3, "l", [], [], [], [text]) for text in ("-0", "01", "+1", "1\n", str(2**63))),
            Message("stateDrop", "i", (1,)), zstar.Fault("bad-value", "not a number", 1, "stateSteps"),
        ]:
            with self.subTest(faulty):
                self.assertEqual(self.take(*SNAPSHOT, faulty, END), Outcome(applied=False, resend=True))

    def test_the_size_is_limited_but_not_the_number_of_patches(self):
        with mock.patch("zstar.MAX_REPLICA", 20):
            for _ in range(30):
                self.assertTrue(self.take(message("stateFields", [0], ["x"], "n"), END).applied)
            self.assertFalse(self.take(message("stateSplice", 1, 0, 0, "n" * 13), END).applied)


class WatchTest(ServerTestCase):
    async def watch(self, url):
        process = await asyncio.create_subprocess_exec(sys.executable, watch.__file__, url, stdout=PIPE, stderr=PIPE)
        output, errors = await asyncio.wait_for(process.communicate(), PATIENCE)
        return process.returncode, output.decode().splitlines(), errors.decode().splitlines()

    async def test_it_prints_each_patch_and_asks_for_a_snapshot(self):
        server = zstar.Server("Test")

        @server.on_join
        def begin(player):
            for each in (*SNAPSHOT, STEP, message("stateEntries", 2, "Tuil", [1], [], [], [str(2**63 - 1)]),
                         message("stateEntries", 3, "ir", [2, 0]), END, FAULT, END):
                player.send(each)

        @server.on_message("stateResend")
        def mend(player):
            for each in *SNAPSHOT, message("ping"):
                player.send(each)

        server.on_message("pong")(lambda player: player.close())
        await self.serve(server)
        first = '{"list":[],"map":{},"set":[],"x":1.5}'
        second = '{"list":[],"map":{"true":null,"1":9223372036854775807},"set":[2,"[circular]"],"x":1.75}'
        for scheme in "zstar", "zstar+bin":
            self.assertEqual(await self.watch(f"{scheme}://127.0.0.1:{self.address[1]}/"),
                             (0, [first, second, first], ["asking for a snapshot: stateDrop: there is no node 9"]))

    async def test_an_end_with_no_bye_is_a_failure(self):
        server = zstar.Server("Test")
        server.on_join(lambda player: player.send("error", "refused", "\x1bfull"))
        await self.serve(server)
        errors = [r"the server reports ('refused', '\x1bfull')", "watch.py: the server closed with no bye"]
        self.assertEqual(await self.watch(f"zstar://127.0.0.1:{self.address[1]}/"), (1, [], errors))
