package tetris;

import java.util.Iterator;
import java.util.List;

/** The command line. */
record Options(String host, int port) {
    static final String USAGE = "usage: java -cp build tetris.Main [--host HOST] [--port PORT]";

    /** Throws IllegalArgumentException, with one line for the user, if an argument is bad. */
    static Options parse(String... arguments) {
        String host = "127.0.0.1";
        int port = 7777;
        Iterator<String> rest = List.of(arguments).iterator();
        while (rest.hasNext()) {
            String option = rest.next();
            if ("--host".equals(option)) {
                host = value(option, rest);
            } else if ("--port".equals(option)) {
                port = parsePort(value(option, rest));
            } else {
                throw new IllegalArgumentException("unknown argument " + option + "; " + USAGE);
            }
        }
        return new Options(host, port);
    }

    String url(int realPort) {
        boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
        return "zstar://" + (bareIpv6 ? "[" + host + "]" : host) + ":" + realPort + "/";
    }

    private static String value(String option, Iterator<String> rest) {
        String value = rest.hasNext() ? rest.next() : "";
        if (value.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return value;
    }

    private static int parsePort(String text) {
        if (!text.matches("[0-9]{1,5}") || Integer.parseInt(text) > 65_535) {
            throw new IllegalArgumentException("--port takes a number from 0 to 65535, not " + text);
        }
        return Integer.parseInt(text);
    }
}
