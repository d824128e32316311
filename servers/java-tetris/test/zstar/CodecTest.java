package zstar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static testing.Suite.check;
import static testing.Suite.equal;
import static testing.Suite.refuses;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import testing.Suite;

/** Holds the encoders, the decoders and the catalogue to the standard's files. */
public final class CodecTest {
    private CodecTest() {
    }

    public static void run(Suite suite) throws IOException {
        for (Json vector : Json.spec("vectors/messages.json").list()) {
            suite.test("message: " + vector.string("name"), () -> message(vector));
        }
        for (Json vector : Json.spec("vectors/signatures.json").list()) {
            suite.test("signature: " + vector.string("name"), () -> signature(vector));
        }
        for (Json vector : Json.spec("vectors/text.json").list()) {
            suite.test("text: " + vector.string("name"), () -> text(vector));
        }
        for (Json vector : Json.spec("vectors/binary.json").list()) {
            suite.test("binary: " + vector.string("name"), () -> binary(vector));
        }
        for (Json entry : Json.spec("catalogue.json").get("messages").list()) {
            suite.test("catalogue: " + entry.string("name"), () -> catalogue(entry));
        }
        suite.test("numbers are shorter than Java 17 writes them", CodecTest::shortNumbers);
        suite.test("random numbers read back", CodecTest::randomNumbers);
        suite.test("a message that no writer may write cannot be made", CodecTest::badMessages);
    }

    private static void message(Json vector) {
        Json expected = vector.get("message");
        byte[] text = vector.string("text").getBytes(UTF_8);
        compare(List.of(expected), Transcript.of(Encoding.TEXT, text).results(), 0);
        compare(List.of(expected),
                Transcript.of(Encoding.BINARY, hex("fa7a2a310a" + vector.string("frame"))).results(), 0);
        if (expected.integer("address") == 0 && expected.integer("port") == 0) {
            equal(vector.string("text"), new String(Encoding.TEXT.encode(toMessage(expected)), UTF_8));
            equal(comparable(hex(vector.string("frame"))), comparable(Encoding.BINARY.encode(toMessage(expected))));
        }
    }

    private static void signature(Json vector) {
        equal(vector.get("items").value(), Signature.parse(vector.string("signature"))
                .map(signature -> signature.items().stream().map(Item::toString).toList())
                .orElse(null));
    }

    private static void binary(Json vector) {
        compare(vector.get("results").list(), Transcript.of(Encoding.BINARY, hex(vector.string("hex"))).results(), 0);
    }

    private static void text(Json vector) {
        byte[] input = vector.has("hex") ? hex(vector.string("hex")) : vector.string("input").getBytes(UTF_8);
        List<Json> expected = vector.get("results").list();
        if ("connection".equals(vector.string("source"))) {
            compare(expected, Transcript.of(Encoding.TEXT, input).results(), 0);
            return;
        }
        // A file reads like the middle of a connection: CONN-16 is past, and TEXT-20 supplies the last line ends.
        byte[] stream = ("0 0 t\n\n" + new String(input, ISO_8859_1) + "\n\n").getBytes(ISO_8859_1);
        List<Object> results = Transcript.of(Encoding.TEXT, stream).results();
        boolean lastLineEnds = input.length == 0 || input[input.length - 1] == '\n';
        compare(expected, results.subList(1, results.size()), lastLineEnds ? 2 : 3);
    }

    private static void catalogue(Json entry) {
        Command command = Command.named(entry.string("name")).orElseThrow();
        equal(entry.integer("code"), (long) command.code());
        equal(entry.has("signature") ? entry.string("signature") : "", command.signature().toString());
        equal(!"server".equals(entry.string("direction")), command.clientMaySend());
        List<Item> items = command.signature().items();
        for (int given = 0; given <= items.size(); given++) {
            equal(given >= entry.integer("required"), command.accepts(new Signature(items.subList(0, given))));
        }
    }

    private static void shortNumbers() {
        equal("2e+23", Decimals.shortest(2e23));
        equal("1e+23", Decimals.shortest(1e23));
        equal("5e-324", Decimals.shortest(Double.MIN_VALUE));
        equal("1e-45", Decimals.shortest(Float.MIN_VALUE));
        equal("2147483600", Decimals.shortest(0x1p31f));
        equal("5.960464477539063e-8", Decimals.shortest(0x1p-24));
    }

    private static void randomNumbers() throws MalformedException {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            double wide = Math.scalb(random.nextDouble() - 0.5, random.nextInt(-1074, 1024));
            float narrow = Math.scalb(random.nextFloat() - 0.5f, random.nextInt(-149, 128));
            equal(wide, TextValues.parse(Scalar.DOUBLE, Decimals.shortest(wide)));
            equal(narrow, TextValues.parse(Scalar.FLOAT, Decimals.shortest(narrow)));
        }
    }

    private static void badMessages() {
        refuses(() -> Message.of("3d", ""));
        refuses(() -> Message.of("t", "x"));
        refuses(() -> Message.of("t", "i"));
        refuses(() -> Message.of("t", "f", 1.5));
        refuses(() -> Message.of("t", "f", Float.NaN));
        refuses(() -> Message.of("t", "s", String.valueOf(Character.MIN_SURROGATE)));
        refuses(() -> Command.SKY.with(List.of(0f, 0f)));
    }

    private static void compare(List<Json> expected, List<Object> results, int addedLines) {
        check(expected.size() == results.size(), results + " are " + expected.size());
        for (int i = 0; i < expected.size(); i++) {
            Json want = expected.get(i);
            if (results.get(i) instanceof Fault fault) {
                equal(want.string("error"), fault.code().toString());
                equal(want.has("line") ? "line " + (want.integer("line") + addedLines)
                        : "offset " + want.integer("offset"), fault.explanation().split(":")[0]);
            } else {
                equal(comparable(toMessage(want)), comparable(results.get(i)));
            }
        }
    }

    private static Message toMessage(Json json) {
        Signature signature = Signature.parse(json.string("signature")).orElseThrow();
        List<Object> values = new ArrayList<>();
        for (Json value : json.get("values").list()) {
            Item item = signature.items().get(values.size());
            values.add(item.isArray()
                    ? value.list().stream().map(element -> toScalar(item.scalar(), element.value())).toList()
                    : toScalar(item.scalar(), value.value()));
        }
        return new Message(json.string("name"), signature, values);
    }

    private static Object toScalar(Scalar scalar, Object value) {
        return switch (scalar) {
            case INT -> ((Double) value).intValue();
            case LONG -> Long.valueOf((String) value);
            case FLOAT -> ((Double) value).floatValue();
            case DOUBLE, STRING -> value;
            case BYTES -> Base64.getDecoder().decode((String) value);
        };
    }

    /** Puts hexadecimal in the place of each byte[], which equals only itself. */
    private static Object comparable(Object value) {
        if (value instanceof Message message) {
            return List.of(message.name(), message.signature(), comparable(message.values()));
        }
        if (value instanceof List<?> list) {
            return list.stream().map(CodecTest::comparable).toList();
        }
        return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits.replace(" ", ""));
    }
}
