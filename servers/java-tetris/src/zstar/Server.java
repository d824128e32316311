package zstar;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Serves a game on a TCP port, with one thread that never waits for any one client. */
public final class Server implements Closeable {
    private static final int TICK_MILLIS = 20;
    private static final Duration TICK = Duration.ofMillis(TICK_MILLIS);
    private static final Duration FAREWELL_TIME = Duration.ofSeconds(1);
    private static final Duration STOPPING_TIME = Duration.ofSeconds(3);
    /** More than the room holds, so that there are sockets to say that it is full. */
    private static final int MAX_CONNECTIONS = 2 * Room.MAX_PLAYERS;
    private static final int READ_BYTES = 16_384;

    private final Room room;
    private final Selector selector;
    private final ServerSocketChannel listener;
    private final List<Connection> connections = new ArrayList<>();
    private final ByteBuffer readBuffer = ByteBuffer.allocate(READ_BYTES);
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile boolean stopping;

    /** Starts to listen. Clients wait until {@link #run} is called. */
    public Server(InetSocketAddress address, Game game, Consumer<String> log) throws IOException {
        room = new Room(game, log);
        selector = Selector.open();
        listener = ServerSocketChannel.open();
        try {
            listener.bind(address, MAX_CONNECTIONS).configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Gives the real port, which matters when port 0 was asked for. */
    public int port() {
        return listener.socket().getLocalPort();
    }

    /** Serves until {@link #stop}, and then says goodbye to everyone. */
    public void run() throws IOException {
        Deadline nextTick = Deadline.after(TICK);
        while (!stopping) {
            if (nextTick.hasPassed()) {
                // An overloaded server slows the game down, and does not make it jump.
                nextTick = Deadline.after(TICK);
                room.tick(TICK_MILLIS);
                setAccepting(connections.size() < MAX_CONNECTIONS);
            }
            exchangeUntil(nextTick);
        }
        listener.close();
        connections.forEach(connection -> connection.dismiss("the server is shutting down"));
        Deadline farewell = Deadline.after(FAREWELL_TIME);
        while (!connections.isEmpty() && !farewell.hasPassed()) {
            exchangeUntil(Deadline.after(TICK));
        }
    }

    /** Makes {@link #run} return, and waits a little for {@link #close}. Call it from another thread. */
    public void stop() {
        stopping = true;
        try {
            closed.await(STOPPING_TIME.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() throws IOException {
        try (selector; listener) {
            connections.forEach(Connection::release);
        } finally {
            closed.countDown();
        }
    }

    /** Writes what it can, and reads once from each client that has something by the deadline. */
    private void exchangeUntil(Deadline deadline) throws IOException {
        connections.forEach(Connection::update);
        connections.removeIf(connection -> !connection.isOpen());
        selector.select(this::onReady, Math.max(1, deadline.remaining().toMillis())); // 0 would wait for ever.
    }

    private void onReady(SelectionKey key) {
        if (key.isAcceptable()) {
            acceptWaiting();
        } else if (key.isReadable()) {
            ((Connection) key.attachment()).read(readBuffer);
        }
    }

    private void acceptWaiting() {
        try {
            while (connections.size() < MAX_CONNECTIONS) {
                SocketChannel channel = listener.accept();
                if (channel == null) {
                    return;
                }
                adopt(channel);
            }
        } catch (IOException e) {
            room.log("cannot accept a connection: " + e.getMessage());
        }
        setAccepting(false); // Until the next tick, since the listener would stay ready and the loop would spin.
    }

    private void adopt(SocketChannel channel) throws IOException {
        try {
            connections.add(new Connection(channel, selector, room));
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private void setAccepting(boolean accepting) {
        listener.keyFor(selector).interestOps(accepting ? SelectionKey.OP_ACCEPT : 0);
    }
}
