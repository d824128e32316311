package zstar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static testing.Suite.check;
import static testing.Suite.equal;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import testing.Suite;

/** The chapter "Connections", without sockets. */
public final class SessionTest {
    private static final String JOINED = "olleh controlDef controlDef";
    private static final String HELLO = "0 0 hello s\nada\n\n";
    private static final String PING = "0 0 ping\n\n";

    private SessionTest() {
    }

    /** A client whose session sends straight into a buffer. */
    private static final class Client implements Link {
        private final ByteArrayOutputStream received = new ByteArrayOutputStream();
        private final Session session;

        Client(Room room) {
            session = new Session(this, room);
        }

        Client() {
            this(room(new DialGame()));
        }

        @Override
        public boolean offer(byte[] bytes) {
            received.writeBytes(bytes);
            return true;
        }

        @Override
        public void discardQueue() {
            throw new AssertionError("this link is never full");
        }

        @Override
        public void close() {
            received.writeBytes(session.encoding().encode(Message.of("CLOSED", "")));
        }

        Client say(String text) {
            session.receive(ByteBuffer.wrap(text.getBytes(UTF_8)));
            return this;
        }

        Client sayHex(String digits) {
            session.receive(ByteBuffer.wrap(HexFormat.of().parseHex(digits.replace(" ", ""))));
            return this;
        }

        Client end() {
            session.endOfInput();
            return this;
        }

        Transcript heard() {
            return Transcript.of(session.encoding(), received.toByteArray());
        }

        List<Message> heard(String name) {
            return heard().messages().stream().filter(message -> message.name().equals(name)).toList();
        }
    }

    public static void run(Suite suite) {
        firstMessages(suite);
        laterMessages(suite);
        binary(suite);
        suite.test("the size limit is exact, and acts before the message ends", SessionTest::sizeLimit);
        suite.test("a name is cleaned and cut short", SessionTest::names);
        suite.test("a control is clamped", SessionTest::clamping);
        suite.test("a long chat line reaches both encodings in parts", SessionTest::longChat);
        suite.test("a full room refuses, until a player leaves", SessionTest::fullRoom);
        suite.test("a message that the end of the input cuts short is reported", SessionTest::cutShort);
    }

    private static void firstMessages(Suite suite) {
        text(suite, "", "");
        text(suite, "0 0 olleh\n\n", JOINED);
        text(suite, PING, JOINED + " pong");
        text(suite, "0 0 ping i\nx\n\n" + PING, JOINED + " bad-value pong");
        text(suite, "0 0 hello i\n1\n\n" + PING, "wrong-signature CLOSED");
        text(suite, "0 0 hello s[*s\nada\nx\n\n" + PING, "bad-value CLOSED");
        text(suite, "0 0 hello x\n\n", "bad-signature CLOSED");
        text(suite, "0 0 hello s[*s\nada\n1\ngather=1\n\n", "refused CLOSED");
        text(suite, "0 0 hello s[*s\nada\n1\ngather\n\n", JOINED);
        text(suite, "\r\nGET / HTTP/1.1\r\n", "bad-header CLOSED");
    }

    private static void laterMessages(Suite suite) {
        text(suite, HELLO + "0 0 hello i\n1\n\n", JOINED + " not-allowed");
        text(suite, HELLO + "0 0 sky i\n1\n\n", JOINED + " not-allowed");
        text(suite, HELLO + "0 0 stateReset\n\n0 0 timeNow\n\n", JOINED + " not-allowed not-allowed");
        text(suite, HELLO + "0 0 stateResend\n\n0 0 resumeAck i\n1\n\n0 0 timeAsk d\n1\n\n", JOINED);
        text(suite, HELLO + "0 0 resumeAck\n\n", JOINED + " wrong-signature");
        text(suite, HELLO + "0 0 bye i\n1\n\n" + PING, JOINED + " wrong-signature pong");
        text(suite, HELLO + "0 0 chatMSG s\nhi\n\n", JOINED + " wrong-signature");
        text(suite, HELLO + "0 0 chatMSG sii\nhi\n0\n9\n\n", JOINED + " chatMSG");
        text(suite, HELLO + "0 0 chatMSG si\nhi\n3\n\n", JOINED + " not-allowed");
        text(suite, HELLO + "0 0 error i\n1\n\n0 0 error ss\nx\n\n0 0 error x\n\n" + PING, JOINED + " pong");
        text(suite, HELLO + "0 0 who.knows\n\n0 0 pong\n\n0 0 control ii\n9\n1\n\n", JOINED);
        text(suite, HELLO + "0 0 control ii\n2\n1\n\n" + PING, JOINED + " internal pong");
        text(suite, HELLO + "nonsense\n\n" + PING + "0 0 bye\n\n" + PING, JOINED + " bad-header pong CLOSED");
    }

    private static void binary(Suite suite) {
        String preamble = "fa7a2a310a ";
        frames(suite, "fa7b", "bad-frame CLOSED");
        frames(suite, preamble + "01 02", "bad-frame CLOSED");
        frames(suite, preamble + "00 01 08 07 00 04 70696e67 00", JOINED + " bad-frame pong");
        frames(suite, preamble + "08 00 05 6572726f72 09", JOINED);
        frames(suite, preamble + "01 64 01 78", JOINED + " not-allowed");
        frames(suite, preamble + "ffffffffff", "bad-frame CLOSED");
        frames(suite, preamble + "fdff03", "");
        frames(suite, preamble + "feff03", "too-large CLOSED");
    }

    private static void text(Suite suite, String input, String outline) {
        suite.test("after " + Quoting.write(input), () -> equal(outline, new Client().say(input).heard().outline()));
    }

    private static void frames(Suite suite, String input, String outline) {
        suite.test("after " + input, () -> equal(outline, new Client().sayHex(input).heard().outline()));
    }

    private static void sizeLimit() {
        String start = "0 0 ping s\n" + "x".repeat(Message.MAX_BYTES - 13);
        equal(JOINED + " pong pong", new Client().say("\uFEFF" + start + "\n\n\n" + start + "\n\n").heard().outline());
        equal(JOINED + " too-large CLOSED", new Client().say(HELLO + start + "xxx").heard().outline());
    }

    private static void cutShort() {
        equal(JOINED + " bad-count CLOSED", new Client().say(HELLO + "0 0 ping i\n-3").end().heard().outline());
        equal(JOINED + " CLOSED", new Client().sayHex("fa7a2a310a 09 08 01").end().heard().outline());
    }

    private static void names() {
        Client client = new Client().say("0 0 hello s\n\" a\\n\\u001b\\u0085" + "b".repeat(99) + "\"\n\n");
        equal(List.of("version=1", "room=lobby", "player=a" + "b".repeat(23), "id=1"),
                client.heard("olleh").get(0).strings(1));
        equal("player=player1", new Client().say("0 0 hello s\n\t\n\n").heard("olleh").get(0).strings(1).get(2));
    }

    private static void clamping() {
        Client client = new Client().say("0 0 control ii\n1\n99\n\n0 0 control ii\n1\n-99\n\n");
        equal(List.of(1, -1), client.heard("dial.at").stream().map(message -> message.integer(0)).toList());
    }

    private static void longChat() {
        Room room = room(new DialGame());
        Client listener = new Client(room).sayHex("fa7a2a310a 03 02 00 00");
        String line = ("\1" + Character.toString(0x1F600)).repeat(13_000);
        Client speaker = new Client(room).say(HELLO + "0 0 chatMSG si\n" + line + "\n0\n\n");
        for (Client client : List.of(listener, speaker)) {
            List<Message> parts = client.heard("chatMSG");
            check(parts.size() > 1, "the line is split");
            equal(line, parts.stream().map(part -> part.string(0).substring("ada: ".length()))
                    .collect(Collectors.joining()));
        }
    }

    private static void fullRoom() {
        DialGame game = new DialGame();
        Room room = room(game);
        Client first = new Client(room).say(HELLO);
        for (int i = 1; i < Room.MAX_PLAYERS; i++) {
            new Client(room).say(PING);
        }
        equal("refused CLOSED", new Client(room).say(PING).heard().outline());
        first.end();
        equal(JOINED, new Client(room).say(HELLO).heard().outline());
        room.tick(1);
        room.tick(1);
        equal(List.of("ada"), game.leavers());
    }

    private static Room room(Game game) {
        return new Room(game, new StringBuilder()::append);
    }
}
