"""The game as its players and its operator meet it."""

import socket
import subprocess
import sys
import unittest
from random import Random

import pong
import view
import zstar
from tests.clients import PATIENCE, ServerTestCase


class GameTest(ServerTestCase):
    async def asyncSetUp(self):
        await self.serve(pong.Pong(zstar.Server("Pong"), Random(1)).server)

    async def wait_for(self, client, wanted):
        while not wanted(message := await client.next()):
            self.assertIsNotNone(message)

    async def test_a_control_moves_the_players_paddle(self):
        ada = await self.player("ada")
        ada.send(zstar.message("control", view.STEER, 1))
        await self.wait_for(ada, lambda m: m.name == "objectMove" and m.values[0] == 0 and m.values[2][2] < 0)

    async def test_a_watcher_takes_the_paddle_of_one_who_leaves(self):
        ada, bo, cy = [await self.player(name) for name in ("ada", "bo", "cy")]
        self.assertIn(view.holder_hint(1), bo.welcome)
        self.assertIn(view.watcher_hint(1), cy.welcome)
        ada.send(zstar.message("bye"))
        await self.wait_for(cy, lambda message: message == view.holder_hint(0))


class ProgramTest(unittest.TestCase):
    def test_it_prints_its_port_and_says_bye_at_a_signal(self):
        with subprocess.Popen([sys.executable, pong.__file__, "--port", "0"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
            try:
                port = program.stdout.readline().removeprefix("listening on zstar://127.0.0.1:").removesuffix("/\n")
                with socket.create_connection(("127.0.0.1", int(port)), PATIENCE) as tcp, tcp.makefile("rb") as stream:
                    tcp.sendall(b"0 0 hello\n\n")
                    self.assertEqual(stream.readline(), b"0 0 olleh s[*s\n")
                    program.terminate()
                    self.assertTrue(stream.read().endswith(b"0 0 bye s\nthe server is shutting down\n\n"))
                self.assertEqual(program.wait(PATIENCE), 0)
            finally:
                program.kill()

    def test_a_bad_argument_or_a_taken_port_gets_one_line(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            for arguments in ["--port", "x"], ["--port", "70000"], ["--fast"], ["--port", str(taken.getsockname()[1])]:
                with self.subTest(arguments):
                    result = subprocess.run([sys.executable, pong.__file__, *arguments], capture_output=True,
                                            timeout=PATIENCE)
                    self.assertEqual((result.returncode, result.stdout, result.stderr.count(b"\n")), (1, b"", 1))
