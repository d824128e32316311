"""The rules of a connection and the game's API, over TCP."""

import asyncio
from unittest import mock

import zstar
from tests.clients import PATIENCE, ServerTestCase, summary
from zstar import Message, message


class TcpTest(ServerTestCase):
    async def asyncSetUp(self):
        await self.serve(zstar.Server("Test"))

    async def test_the_greeting_is_answered_in_its_encoding_with_a_clean_name(self):
        for id, binary in enumerate([False, True], 1):
            client = await self.player("\x1ba\nda " + "x" * 99, binary)
            options = ["version=1", "room=main", "player=ada " + "x" * 20, f"id={id}"]
            self.assertEqual(client.welcome, [message("olleh", "Test", options)])

    async def test_first_messages(self):
        for first, replies, closes in [
            (b"0 0 chatMSG si\nhi\n0\n\n", ["olleh", "chatMSG"], False),
            (b"0 0 olleh\n\n", ["olleh"], False),
            (b"0 0 t x\n\n", ["olleh", "bad-signature"], False),
            (b"0 0 bye\n\n", ["olleh"], True),
            (b"0 0 hello s\n\n", ["bad-count"], True),
            (b"0 0 hello i\n1\n\n", ["wrong-signature"], True),
            (b'0 0 hello s[*s\n""\n1\ngather=1\n\n', ["refused"], True),
            (b"GET / HTTP/1.1\r\n", ["bad-header"], True),
            (b"x" * 70_000, ["too-large"], True),
        ]:
            with self.subTest(first[:40]):
                client = await self.tcp()
                self.assertEqual(summary(await client.ask(first)), replies)
                self.assertEqual(client.stream.at_eof(), closes)

    async def test_errors_come_in_order_and_errors_get_none(self):
        client = await self.player()
        replies = await client.ask(
            message("hello"), Message("sky", "i", (1,)), Message("control", "i", (1,)), b"0 0 ping f\n1,5\n\n",
            message("chatMSG", "hi", 3), Message("game.unknown"), Message("pong"), Message("error"),
            b"0 0 error ss\n\n", Message("chatMSG", "sif", ("hi", 0, 1.5)))
        self.assertEqual(summary(replies),
                         ["not-allowed", "not-allowed", "wrong-signature", "bad-value", "not-allowed", "chatMSG"])

    async def test_state_is_refused_and_requests_for_it_are_ignored(self):
        for binary in False, True:
            client = await self.player(binary=binary)
            replies = await client.ask(message("stateReset"), message("timeNow", 1, 2), message("stateResend"),
                                       message("resumeAck", 1), message("timeAsk", 1), Message("timeAsk"))
            self.assertEqual(summary(replies), ["not-allowed", "not-allowed", "wrong-signature"])

    async def test_a_faulty_frame_is_answered_unless_it_is_an_error(self):
        client = await self.player(binary=True)
        self.assertEqual(summary(await client.ask(b"\x01\x0e", b"\x01\x08", b"\x07\x00\x05error")), ["bad-frame"])

    async def test_a_half_close_gets_its_replies(self):
        client = await self.player()
        client.send(Message("ping", "i", (1,), address=5), b"0 0 ping i\n-3")
        client.writer.write_eof()
        self.assertEqual(await client.next(), Message("pong", "i", (1,)))
        self.assertEqual(summary([await client.next()]), ["bad-count"])
        self.assertIsNone(await client.next())

    async def test_chat_that_would_be_too_large_in_text_is_split(self):
        listener, speaker = await self.player(), await self.player("bo", binary=True)
        await speaker.ask(message("chatMSG", "\x01" * 65_000, 0))
        lines = await listener.ask()
        self.assertEqual("".join(line.values[0].removeprefix("bo: ") for line in lines), "\x01" * 65_000)
        self.assertLessEqual(max(len(line.text) for line in lines), zstar.MAX_MESSAGE)

    async def test_a_client_that_stops_reading_is_closed(self):
        client = await self.player()
        line = message("chatMSG", "x" * 60_000, 0)
        while self.server.players:
            self.server.broadcast(line)
            await asyncio.sleep(0)
        *lines, last = summary(await client.ask())
        self.assertEqual((set(lines), last), ({"chatMSG"}, "too-slow"))

    async def test_a_silent_client_times_out_and_a_full_server_refuses(self):
        for setting, code in ("GREETING_SECONDS", "timeout"), ("MAX_CONNECTIONS", "refused"):
            with mock.patch.object(zstar, setting, 0):
                self.assertEqual(summary([await (await self.tcp()).next()]), [code])

    async def test_a_late_joiner_gets_the_scene_but_nothing_private(self):
        await self.player()
        self.server.broadcast("sky", (1, 0, 0))
        self.server.broadcast("sky", (0, 0, 1))
        self.server.players[0].send("hudText", 1, "secret")
        self.assertEqual((await self.player()).welcome[1:], [message("sky", (0, 0, 1))])

    async def test_controls_are_checked_against_the_players_definitions(self):
        seen = []
        self.server.on_control(lambda player, id, value: seen.append((id, value)))
        self.server.broadcast("controlDef", "generic.thrust", "Go", 1, -5, 5, 1)
        client = await self.player()
        await client.ask(message("control", 1, 99), message("control", 2, 1))
        self.server.broadcast("controlRemove", 1)
        await client.ask(message("control", 1, 1))
        self.assertEqual(seen, [(1, 5)])

    async def test_a_games_own_message_is_checked_and_its_bugs_are_contained(self):
        self.server.define("sum.divide", "ii", defaults=(2,))
        self.server.on_message("sum.divide")(lambda player, a, b: player.send("hudText", 0, str(a // b)))
        client = await self.player()
        with self.assertLogs("zstar", "ERROR"):
            replies = await client.ask(Message("sum.divide", "ii", (1, 0)), Message("sum.divide"),
                                       Message("sum.divide", "i", (8,)))
        self.assertEqual(summary(replies), ["internal", "wrong-signature", "hudText"])
        self.assertEqual(replies[-1].values[1], "4")

    async def test_a_game_cannot_send_what_the_standard_forbids(self):
        for arguments in [("control", 1, 1), ("olleh",), ("sky",), ("sky", (1, 1)), ("no.such",), (Message("sky"),)]:
            with self.subTest(arguments), self.assertRaises(ValueError):
                self.server.broadcast(*arguments)

    async def test_nothing_follows_bye_and_the_game_hears_of_it(self):
        left = asyncio.Queue()
        self.server.on_leave(left.put_nowait)
        client = await self.player()
        [player] = self.server.players
        player.close("enough")
        player.send("chatMSG", "late", 0)
        self.assertEqual(await client.ask(), [message("bye", "enough")])
        self.assertIs(await asyncio.wait_for(left.get(), PATIENCE), player)
