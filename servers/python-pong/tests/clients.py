"""Small clients, and a test case that serves a game on a free port of this machine."""

import asyncio
import contextlib
import secrets
import socket
import unittest
from collections import deque

import zstar
from zstar import Message, Packet

PATIENCE = 5  # seconds before a test that waits in vain fails


class TcpClient:
    def __init__(self, reader, writer, binary):
        self.stream, self.writer, self.binary = reader, writer, binary
        self.reader = zstar.BinaryReader(file=True) if binary else zstar.TextReader(file=True)
        self.inbox = deque()
        if binary:
            writer.write(zstar.PREAMBLE)

    def send(self, *messages):
        for message in messages:
            self.writer.write(message if isinstance(message, bytes) else message.frame if self.binary else message.text)

    async def next(self):
        """The next message, or None when the server has closed."""
        while not self.inbox:
            if not (data := await asyncio.wait_for(self.stream.read(65536), PATIENCE)):
                return None
            self.inbox += self.reader.feed(data)
        return self.inbox.popleft()

    async def ask(self, *messages):
        """Send messages, and return all that comes before the pong behind them, or before the end."""
        self.send(*messages, Message("ping", "s", ("barrier",)))
        replies = []
        while (reply := await self.next()) not in (None, Message("pong", "s", ("barrier",))):
            replies.append(reply)
        return replies


class UdpClient:
    """Sends single packets. A test can give it another `socket`, as a router would."""

    def __init__(self, socket, binary):
        self.socket, self.binary = socket, binary
        self.id = secrets.token_bytes(8)

    def send(self, kind, cookie=b"", **fields):
        self.socket.send(zstar.write_packet(Packet(kind, self.id, cookie, **fields), binary=self.binary))

    async def next(self):
        receiving = asyncio.get_running_loop().sock_recv(self.socket, 2000)
        return zstar.read_packet(await asyncio.wait_for(receiving, PATIENCE))

    async def ask(self, kind, cookie=b"", **fields):
        self.send(kind, cookie, **fields)
        return await self.next()

    async def is_ignored(self, kind, cookie=b"", **fields):
        """A stranger's `open` follows the packet, and has to bring the first answer."""
        self.send(kind, cookie, **fields)
        stranger = UdpClient(self.socket, self.binary)
        return (await stranger.ask("open", bytes(8))).id == stranger.id

    async def open(self):
        cookie = (await self.ask("open", bytes(8))).cookie
        await self.ask("open", cookie)
        return cookie


class ServerTestCase(unittest.IsolatedAsyncioTestCase):
    async def serve(self, server):
        asyncio.get_running_loop().set_debug(False)
        self.server = server
        self.sockets = self.enterContext(contextlib.ExitStack())
        self.address = await self.enterAsyncContext(server.listen(port=0))

    async def tcp(self, binary=False):
        client = TcpClient(*await asyncio.open_connection(*self.address), binary)
        self.addCleanup(client.writer.close)
        return client

    async def player(self, name="ada", binary=False):
        client = await self.tcp(binary)
        client.welcome = await client.ask(zstar.message("hello", name))
        return client

    def udp_socket(self):
        udp = self.sockets.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        udp.connect(self.address)
        udp.setblocking(False)
        return udp

    def udp(self, binary=False):
        client = UdpClient(self.udp_socket(), binary)
        self.addCleanup(client.send, "stop")
        return client


def summary(messages):
    """Each message's name, or an error's code."""
    return [message.values[0] if message.name == "error" else message.name for message in messages]
