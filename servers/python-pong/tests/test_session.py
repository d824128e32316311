"""UDP's reliability, on a simulated path with a simulated clock."""

import heapq
import random
import unittest

from zstar import MAX_PACKET, Chunk, Packet, Session, read_packet

ID = bytes(8)
POLL = (Chunk("stream", 0),)


def transmit(session, now, **options):
    return [read_packet(datagram) for datagram in session.transmit(now, **options)]


def data(number, *chunks, **fields):
    return Packet("data", ID, number=number, chunks=chunks, **fields)


class SessionTest(unittest.TestCase):
    def setUp(self):
        self.session = Session(ID, 0, binary=False)

    def test_both_streams_survive_loss_duplicates_and_reordering(self):
        for seed in range(6):
            with self.subTest(seed=seed):
                generator = random.Random(seed)
                ends = [Session(ID, 0, binary=seed % 2 == 1) for _ in range(2)]
                sent, got = [generator.randbytes(100_000) for _ in ends], [b"", b""]
                for end, stream in zip(ends, sent):
                    end.outbound.unsent += stream
                    end.outbound.closing = True
                now, path = 0, []
                while not all(end.finished for end in ends):
                    self.assertLess(now, 60)
                    for side, end in enumerate(ends):
                        for datagram in end.transmit(now):
                            self.assertLessEqual(len(datagram), MAX_PACKET)
                            for _ in range(generator.choice([0, 1, 1, 2])):
                                heapq.heappush(path, (now + generator.uniform(0.01, 0.06), 1 - side, datagram))
                    now = min([end.wake_at for end in ends] + [arrival for arrival, _, _ in path[:1]])
                    if path and path[0][0] == now:
                        _, side, datagram = heapq.heappop(path)
                        got[1 - side] += b"".join(c.data for c in ends[side].receive(read_packet(datagram), now))
                self.assertEqual(got, sent)

    def test_the_window_stops_the_sender_and_drops_unreliable_messages(self):
        self.session.outbound.unsent += bytes(10_000)
        self.session.outbound.unreliable.append(Chunk("unreliable", 10_000, b"x"))
        sizes = list(map(len, self.session.transmit(0)))
        self.assertTrue(sum(sizes[:-1]) < 4800 <= sum(sizes))
        self.assertFalse(self.session.outbound.unreliable)

    def test_timeouts_repeat_the_oldest_bytes_and_back_off(self):
        self.session.outbound.unsent += bytes(3000)
        first = transmit(self.session, 0)[0]
        for now in 0.625, 1.625, 2.625:
            self.assertAlmostEqual(self.session.wake_at, now)
            self.assertEqual([packet.chunks for packet in transmit(self.session, self.session.wake_at)], [first.chunks])

    def test_an_early_loss_repeats_only_what_was_lost(self):
        self.session.outbound.unsent += bytes(3000)
        _, second, _ = transmit(self.session, 0)
        self.session.receive(data(1, ack=3, mask=0b10), 0.1)
        self.assertEqual(transmit(self.session, 0.14), [])
        self.assertEqual([packet.chunks for packet in transmit(self.session, 0.16)], [second.chunks])

    def test_at_the_limit_it_polls_and_unreliable_messages_do_not_wait(self):
        self.session.outbound.unsent += bytes(20_000)
        number, reach = 0, 0
        while reach < 16_384:
            packets = transmit(self.session, 0)
            number, reach = number + 1, max(chunk.end for packet in packets for chunk in packet.chunks)
            self.session.receive(data(number, ack=packets[-1].number, mask=2**32 - 1, received=reach), 0)
        self.assertEqual(reach, 16_384)
        unreliable = Chunk("unreliable", 20_000, b"x")
        self.session.outbound.unreliable.append(unreliable)
        self.assertEqual([packet.chunks for packet in transmit(self.session, 1)], [(unreliable,), POLL])

    def test_an_unreliable_chunk_keeps_its_place_in_the_stream(self):
        self.session.outbound.unsent += b"ab"
        self.session.outbound.unreliable.append(Chunk("unreliable", 1, b"X"))
        self.assertEqual([chunk.data for chunk in transmit(self.session, 0)[0].chunks], [b"a", b"X", b"b"])

    def test_the_limit_stays_while_nobody_reads_and_its_rise_is_announced(self):
        self.session.receive(data(1, Chunk("stream", 0, b"abc")), 0)
        [held] = transmit(self.session, 0, reading=False)
        [raised] = transmit(self.session, 0)
        self.assertEqual(raised.limit, held.limit + 3)

    def test_a_silent_peer_is_polled_and_then_given_up(self):
        self.session.receive(data(1), 0)
        self.assertEqual(transmit(self.session, 4), [])
        self.assertEqual([packet.chunks for packet in transmit(self.session, self.session.wake_at)], [POLL])
        self.session.receive(data(1), 20)  # A copy is nothing new.
        self.assertFalse(self.session.has_failed(29.9))
        self.assertTrue(self.session.has_failed(30))

    def test_counters_do_not_wrap(self):
        self.session.outbound.number = 2**48 - 2
        self.assertTrue(self.session.has_failed(0))
