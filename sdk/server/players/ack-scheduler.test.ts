import { expect, test, vi } from "vitest";
import { Flusher } from "../../connection/flusher.ts";
import { FakeClock } from "../../testing/fake-clock.ts";
import { AckScheduler } from "./ack-scheduler.ts";

function setUp() {
  const clock = new FakeClock();
  const sentAt = [];
  const start = clock.now();
  const sender = { hasRoom: true, sendAck: () => sentAt.push(clock.now() - start), onLateConfirmation: vi.fn() };
  return { clock, sentAt, sender, acks: new AckScheduler({ clock, flusher: new Flusher(clock, "server") }, sender) };
}

test("an ack that is due waits a quarter of a second for other output", async () => {
  const { clock, sentAt, acks } = setUp();
  acks.schedule();
  await clock.advance(500);
  acks.schedule();
  acks.onOutput();
  await clock.advance(5000);
  expect(sentAt).toEqual([1250]);
});

test("an ack that is due leaves in the turn of the next output, and only once", async () => {
  const { clock, sentAt, acks } = setUp();
  acks.schedule();
  await clock.advance(1100);
  acks.onOutput();
  acks.onOutput();
  await clock.advance(5000);
  expect(sentAt).toEqual([1100]);
});

test("a player who does not read gets one ack when it reads again", async () => {
  const { clock, sentAt, sender, acks } = setUp();
  sender.hasRoom = false;
  acks.schedule();
  await clock.advance(3000);
  sender.hasRoom = true;
  await clock.advance(5000);
  expect(sentAt).toEqual([3750]);
});

test("the sender hears when a client has not answered the last ack", async () => {
  const { clock, sender, acks } = setUp();
  for (const isAnswered of [true, false, true]) {
    acks.scheduleAtOnce();
    await clock.advance(10);
    if (isAnswered) acks.onAnswer();
  }
  expect(sender.onLateConfirmation).toHaveBeenCalledTimes(1);
});
