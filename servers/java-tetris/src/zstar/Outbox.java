package zstar;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import java.util.ArrayDeque;
import java.util.Deque;

/** The messages that wait for one client to read them. */
final class Outbox {
    private static final int MAX_BYTES = 2 << 20;
    /** About what the heap spends on an entry besides its bytes, which matters for small messages. */
    private static final int ENTRY_BYTES = 80;
    private static final int MESSAGES_PER_WRITE = 64;

    private final Deque<ByteBuffer> queue = new ArrayDeque<>();
    private int bytes;

    boolean isEmpty() {
        return queue.isEmpty();
    }

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    void add(byte[] message) {
        queue.add(ByteBuffer.wrap(message));
        bytes += message.length + ENTRY_BYTES;
    }

    /** Keeps only a message that is partly sent, since the reader could not find the next without its end. */
    void discardWholeMessages() {
        while (!queue.isEmpty() && queue.getLast().position() == 0) {
            release(queue.removeLast());
        }
    }

    /** Writes as much as a non-blocking channel takes. */
    void writeTo(GatheringByteChannel channel) throws IOException {
        boolean tookAll = true;
        while (tookAll && !queue.isEmpty()) {
            ByteBuffer[] batch = queue.stream().limit(MESSAGES_PER_WRITE).toArray(ByteBuffer[]::new);
            channel.write(batch);
            tookAll = !batch[batch.length - 1].hasRemaining();
            while (!queue.isEmpty() && !queue.getFirst().hasRemaining()) {
                release(queue.removeFirst());
            }
        }
    }

    private void release(ByteBuffer message) {
        bytes -= message.capacity() + ENTRY_BYTES;
    }
}
