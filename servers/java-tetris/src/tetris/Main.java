package tetris;

import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import zstar.Server;

/** Starts the server. */
public final class Main {
    /** System.err alone would write players' names in the locale's charset. */
    private static final PrintStream LOG = new PrintStream(System.err, true, StandardCharsets.UTF_8);

    private Main() {
    }

    /** Serves until SIGINT or SIGTERM. Exits with 2 for a bad argument, and with 1 if it cannot serve. */
    public static void main(String[] arguments) {
        if (List.of(arguments).contains("--help")) {
            System.out.println(Options.USAGE);
            return;
        }
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException e) {
            exit(2, e.getMessage());
            return;
        }
        try {
            serve(options);
        } catch (IOException e) {
            exit(1, "cannot serve on " + options.url(options.port()) + ": " + e.getMessage());
        }
    }

    private static void serve(Options options) throws IOException {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getByName(options.host()), options.port());
        try (Server server = new Server(address, new Tetris(new Random()), LOG::println)) {
            Runtime.getRuntime().addShutdownHook(new Thread(server::stop));
            System.out.println("listening on " + options.url(server.port()));
            System.out.flush();
            server.run();
        }
    }

    private static void exit(int status, String problem) {
        LOG.println("tetris: " + problem);
        System.exit(status);
    }
}
