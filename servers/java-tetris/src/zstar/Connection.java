package zstar;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/** Carries one {@link Session} over a non-blocking socket. */
final class Connection implements Link {
    private static final Duration GREETING_TIME = Duration.ofSeconds(60);
    /** How long a closed session's client has to read its last messages and close its own side (CONN-26). */
    private static final Duration CLOSING_TIME = Duration.ofSeconds(30);

    private final SocketChannel channel;
    private final SelectionKey key;
    private final Session session;
    private final Outbox outbox = new Outbox();
    private Deadline deadline = Deadline.after(GREETING_TIME);
    private boolean inputEnded;
    private boolean broken;

    Connection(SocketChannel channel, Selector selector, Room room) throws IOException {
        this.channel = channel;
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        this.key = channel.register(selector, SelectionKey.OP_READ, this);
        this.session = new Session(this, room);
    }

    @Override
    public boolean offer(byte[] bytes) {
        if (outbox.isFull()) {
            flush(); // A burst is no sign of a slow reader until the socket refuses it.
        }
        if (outbox.isFull()) {
            return false;
        }
        outbox.add(bytes);
        return true;
    }

    @Override
    public void discardQueue() {
        outbox.discardWholeMessages();
    }

    @Override
    public void close() {
        deadline = Deadline.after(CLOSING_TIME);
    }

    void dismiss(String reason) {
        session.dismiss(reason);
    }

    boolean isOpen() {
        return channel.isOpen();
    }

    /** Reads one buffer at most, so that every client gets its turn. */
    void read(ByteBuffer buffer) {
        try {
            inputEnded = channel.read(buffer.clear()) < 0;
        } catch (IOException e) {
            broken = true;
            return;
        }
        if (inputEnded) {
            session.endOfInput();
        } else {
            session.receive(buffer.flip());
        }
    }

    /** Sends what is queued, keeps the time limits, and lets go of the socket when both sides are done. */
    void update() {
        if (session.awaitsGreeting() && deadline.hasPassed()) {
            session.closeWith(ErrorCode.TIMEOUT.because("no message came in " + GREETING_TIME.toSeconds() + " s"));
        }
        flush();
        if (broken || session.isClosed() && (inputEnded && outbox.isEmpty() || deadline.hasPassed())) {
            release();
        } else {
            key.interestOps((inputEnded ? 0 : SelectionKey.OP_READ) | (outbox.isEmpty() ? 0 : SelectionKey.OP_WRITE));
        }
    }

    void release() {
        session.close();
        try {
            channel.close();
        } catch (IOException ignored) {
            // The channel counts as closed all the same.
        }
    }

    private void flush() {
        try {
            outbox.writeTo(channel);
            if (session.isClosed() && outbox.isEmpty()) {
                channel.shutdownOutput();
            }
        } catch (IOException e) {
            broken = true;
        }
    }
}
