package zstar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static testing.Suite.check;
import static testing.Suite.equal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import testing.Suite;

/** What needs real sockets: closing, slow readers and stopping. */
public final class ServerTest {
    private static final String JOINED = "olleh controlDef controlDef";
    private static final String PING = "0 0 ping\n\n";
    private static final int PATIENCE_MILLIS = 10_000;

    private ServerTest() {
    }

    public static void run(Suite suite) throws IOException {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        Server server = new Server(address, new DialGame(), new StringBuilder()::append);
        new Thread(() -> serve(server)).start();
        suite.test("a client that half-closes gets its replies", () -> halfClose(server));
        suite.test("a closing error outlives unread input", () -> lingering(server));
        suite.test("a slow reader is told so, and holds nobody up", () -> slowReader(server));
        suite.test("stopping says bye", () -> stopping(server));
    }

    private static void serve(Server server) {
        try (server) {
            server.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void halfClose(Server server) throws IOException {
        try (Socket client = connect(server, PING + PING)) {
            client.shutdownOutput();
            equal(JOINED + " pong pong", readToEnd(client));
        }
    }

    private static void lingering(Server server) throws IOException {
        try (Socket client = connect(server, "x".repeat(1_000_000))) {
            equal("too-large", readToEnd(client));
        }
    }

    private static void slowReader(Server server) throws IOException {
        try (Socket slow = connect(server, ("0 0 ping s\n" + "x".repeat(60_000) + "\n\n").repeat(400))) {
            halfClose(server);
            String outline = readToEnd(slow);
            check(outline.matches(JOINED + "( pong)+ too-slow"), outline + " is whole pongs and then too-slow");
        }
    }

    private static void stopping(Server server) throws IOException {
        CompletableFuture<Void> stopped;
        try (Socket client = connect(server, "0 0 hello\n\n")) {
            equal((int) '0', client.getInputStream().read());
            stopped = CompletableFuture.runAsync(server::stop);
            String rest = new String(client.getInputStream().readAllBytes(), UTF_8);
            check(rest.endsWith("\n\n0 0 bye s\nthe server is shutting down\n\n"), rest + " ends in bye");
        }
        stopped.join();
    }

    private static Socket connect(Server server, String input) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
        socket.setSoTimeout(PATIENCE_MILLIS);
        socket.getOutputStream().write(input.getBytes(UTF_8));
        return socket;
    }

    private static String readToEnd(Socket socket) throws IOException {
        return Transcript.of(Encoding.TEXT, socket.getInputStream().readAllBytes()).outline();
    }
}
