"""The UDP socket, packet by packet."""

import zstar
from tests.clients import ServerTestCase, UdpClient
from zstar import Chunk

HELLO = Chunk("stream", 0, b"0 0 hello\n\n")
POLL = Chunk("stream", 0)


class UdpTest(ServerTestCase):
    async def asyncSetUp(self):
        await self.serve(zstar.Server("Test"))

    async def greeted(self):
        """A client that has sent packets 1 and 2, and has acknowledged `olleh`."""
        client = self.udp()
        client.cookie = await client.open()
        olleh = await client.ask("data", number=1, chunks=(HELLO,))
        client.send("data", number=2, ack=olleh.number, received=olleh.chunks[-1].end)
        return client

    async def test_a_binary_stream_opens_with_the_preamble(self):
        client = self.udp(binary=True)
        await client.open()
        greeting = Chunk("stream", 0, zstar.PREAMBLE + zstar.message("hello").frame)
        answer = await client.ask("data", number=1, chunks=(greeting,))
        self.assertEqual([message.name for message in zstar.BinaryReader().feed(answer.chunks[0].data)], ["olleh"])

    async def test_a_cookie_is_good_only_for_its_id_and_address(self):
        client = self.udp()
        cookie = (await client.ask("open", bytes(8))).cookie
        other_id, other_address = UdpClient(client.socket, False), self.udp()
        other_address.id = client.id
        for impostor in other_id, other_address:
            self.assertEqual((await impostor.ask("open", cookie)).kind, "test")
        self.assertEqual((await client.ask("open", cookie)).kind, "data")
        self.assertEqual((await client.ask("open", bytes(8))).kind, "data")

    async def test_packets_of_no_connection(self):
        client = self.udp()
        self.assertEqual((await client.ask("data", number=1, ack=1)).kind, "stop")
        self.assertEqual((await client.ask("move", bytes(8))).kind, "stop")
        self.assertTrue(await client.is_ignored("data", number=1, chunks=(HELLO,)))
        self.assertTrue(await client.is_ignored("test", bytes(8)))
        self.assertTrue(await client.is_ignored("stop"))

    async def test_a_stopped_connection_cannot_be_replayed(self):
        client = await self.greeted()
        self.assertTrue(await client.is_ignored("stop"))
        self.assertEqual(self.server.players, [])
        self.assertTrue(await client.is_ignored("open", client.cookie))
        self.assertEqual((await client.ask("data", number=3, ack=1)).kind, "stop")

    async def test_faulty_packets_and_the_other_encoding_count_as_not_received(self):
        client = await self.greeted()
        client.send("data", number=10, ack=99, chunks=(POLL,))
        client.send("data", number=11, chunks=(Chunk("stream", 2**30, b"x"),))
        client.binary = True
        client.send("data", number=12, chunks=(POLL,))
        client.binary = False
        self.assertEqual((await client.ask("data", number=3, chunks=(POLL,))).ack, 3)

    async def test_a_change_of_address(self):
        client = await self.greeted()
        old, client.socket = client.socket, self.udp_socket()
        self.assertTrue(await client.is_ignored("data", number=1, chunks=(POLL,)))
        self.assertTrue(await client.is_ignored("stop"))
        test = await client.ask("data", number=3, chunks=(POLL,))
        self.assertEqual(test.kind, "test")
        self.assertEqual((await client.ask("move", test.cookie)).ack, 2)
        new, client.socket = client.socket, old
        self.assertTrue(await client.is_ignored("open", client.cookie))
        client.socket = new
        self.assertEqual((await client.ask("data", number=4, chunks=(POLL,))).ack, 4)

    async def test_unreliable_messages_count_only_after_the_greeting_and_if_whole(self):
        client = self.udp()
        await client.open()
        early = Chunk("unreliable", 0, b"0 0 ping i\n1\n\n")
        late = Chunk("unreliable", HELLO.end, b"0 0 ping i\n2\n\n0 0 ping i\nx\n\n0 0 ping i\n3\n")
        answer = await client.ask("data", number=1, chunks=(early, HELLO, late))
        self.assertEqual(zstar.TextReader().feed(answer.chunks[0].data)[1:], [zstar.Message("pong", "i", (2,))])

    async def test_removals_and_large_messages_are_always_reliable(self):
        client = await self.greeted()
        for arguments in ("sky", (0, 0, 0)), ("objectRemove", 1), ("hudText", 1, "x" * 1100):
            self.server.broadcast(*arguments, reliable=False)
        chunks = (await client.next()).chunks + (await client.next()).chunks
        self.assertEqual([chunk.kind for chunk in chunks], ["unreliable", "stream", "stream"])
        self.assertTrue(chunks[1].data.startswith(b"0 0 objectRemove"))

    async def test_an_orderly_close(self):
        client = await self.greeted()
        answer = await client.ask("data", number=3, chunks=(Chunk("final", HELLO.end, b"0 0 bye\n\n"),))
        [final] = answer.chunks
        self.assertEqual((final.kind, answer.received), ("final", HELLO.end + 10))
        client.send("data", number=4, ack=answer.number, received=final.end + 1)
        self.assertEqual((await client.ask("data", number=5, ack=answer.number, chunks=(POLL,))).kind, "stop")
