package zstar;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Makes the body of one binary frame into a message, or into a fault (BIN-10). */
final class FrameParser {
    private static final int ROUTE_BYTES = 6;

    private final ByteBuffer body;
    private final String place;
    private String name = "";

    FrameParser(byte[] body, String place) {
        this.body = ByteBuffer.wrap(body);
        this.place = place;
    }

    void deliverTo(Decoder.Listener listener) {
        try {
            listener.onMessage(readMessage());
        } catch (MalformedException e) {
            listener.onFault(Fault.recoverable(ErrorCode.BAD_FRAME, place + ": " + e.getMessage(), name));
        }
    }

    /** Gives the name of a frame that was cut short, or an empty one if too little of it came. */
    String claimedName() {
        try {
            readHead();
            return name;
        } catch (MalformedException e) {
            return name;
        }
    }

    long readVarint(int bits) throws MalformedException {
        long value = 0;
        for (int shift = 0; shift < bits; shift += 7) {
            byte next = require(1).get();
            long payload = next & 0x7F;
            if (payload >>> Math.min(bits - shift, 7) != 0) {
                break;
            }
            value |= payload << shift;
            if ((next & 0x80) == 0) {
                return value;
            }
        }
        throw new MalformedException("a varint has more than " + bits + " bits");
    }

    private Message readMessage() throws MalformedException {
        Signature signature = readHead();
        List<Object> values = new ArrayList<>();
        for (Item item : signature.items()) {
            values.add(item.isArray() ? readArray(item) : read(item.scalar()));
        }
        if (body.hasRemaining()) {
            throw new MalformedException("the frame goes on after its last value");
        }
        return new Message(name, signature, values);
    }

    private Signature readHead() throws MalformedException {
        long tag = readVarint(Integer.SIZE);
        long code = tag / 2;
        Command command = Command.coded(code).orElse(null);
        if (command != null) {
            name = command.wireName();
        } else if (code != Command.LITERAL) {
            throw new MalformedException("no message has the code " + code);
        }
        if (tag % 2 == 1) {
            readBytes(ROUTE_BYTES); // Ignored, by CONN-11.
        }
        if (command != null) {
            return command.signature();
        }
        name = readString();
        if (!Message.isName(name)) {
            throw new MalformedException("bad name");
        }
        return Signature.parse(readString()).orElseThrow(() -> new MalformedException("bad signature"));
    }

    private List<Object> readArray(Item item) throws MalformedException {
        long count = item.isCounted() ? readVarint(Integer.SIZE) : item.length();
        List<Object> array = new ArrayList<>(); // Not sized by the count, which is only a claim (MSG-8).
        while (array.size() < count) {
            array.add(read(item.scalar()));
        }
        return array;
    }

    private Object read(Scalar scalar) throws MalformedException {
        Object value = switch (scalar) {
            case INT -> (int) unzigzag(readVarint(Integer.SIZE));
            case LONG -> unzigzag(readVarint(Long.SIZE));
            case FLOAT -> require(Float.BYTES).getFloat();
            case DOUBLE -> require(Double.BYTES).getDouble();
            case STRING -> readString();
            case BYTES -> readBytes(readVarint(Integer.SIZE));
        };
        if (value instanceof Number && !scalar.accepts(value)) {
            throw new MalformedException("a number is NaN or infinite");
        }
        return value;
    }

    private String readString() throws MalformedException {
        return Utf8.decode(readBytes(readVarint(Integer.SIZE)));
    }

    private byte[] readBytes(long count) throws MalformedException {
        require(count);
        byte[] bytes = new byte[(int) count];
        body.get(bytes);
        return bytes;
    }

    private ByteBuffer require(long count) throws MalformedException {
        if (body.remaining() < count) {
            throw new MalformedException("the frame ends before its last field");
        }
        return body;
    }

    private static long unzigzag(long unsigned) {
        return (unsigned >>> 1) ^ -(unsigned & 1);
    }
}
