package zstar;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.List;

/** Writes a message as a binary frame. */
final class BinaryEncoder {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    private BinaryEncoder() {
    }

    static byte[] encode(Message message) {
        BinaryEncoder body = new BinaryEncoder();
        body.writeHead(message);
        body.writeValues(message);
        BinaryEncoder frame = new BinaryEncoder();
        frame.writeDelimited(body.out.toByteArray());
        return frame.out.toByteArray();
    }

    private void writeHead(Message message) {
        int code = Command.named(message.name())
                .filter(command -> command.signature().equals(message.signature()))
                .map(Command::code)
                .orElse(Command.LITERAL);
        writeVarint(code * 2L);
        if (code == Command.LITERAL) {
            write(Scalar.STRING, message.name());
            write(Scalar.STRING, message.signature().toString());
        }
    }

    private void writeValues(Message message) {
        Iterator<Object> values = message.values().iterator();
        for (Item item : message.signature().items()) {
            List<?> scalars = item.isArray() ? (List<?>) values.next() : List.of(values.next());
            if (item.isCounted()) {
                writeVarint(scalars.size());
            }
            scalars.forEach(value -> write(item.scalar(), value));
        }
    }

    private void write(Scalar scalar, Object value) {
        switch (scalar) {
            case INT, LONG -> writeVarint(zigzag(((Number) value).longValue()));
            case FLOAT -> out.writeBytes(ByteBuffer.allocate(Float.BYTES).putFloat((float) value).array());
            case DOUBLE -> out.writeBytes(ByteBuffer.allocate(Double.BYTES).putDouble((double) value).array());
            case STRING -> writeDelimited(((String) value).getBytes(StandardCharsets.UTF_8));
            case BYTES -> writeDelimited((byte[]) value);
            default -> throw new AssertionError(scalar);
        }
    }

    private void writeDelimited(byte[] bytes) {
        writeVarint(bytes.length);
        out.writeBytes(bytes);
    }

    private void writeVarint(long unsigned) {
        long rest = unsigned;
        while (rest >>> 7 != 0) {
            out.write((int) (rest & 0x7F) | 0x80);
            rest >>>= 7;
        }
        out.write((int) rest);
    }

    private static long zigzag(long signed) {
        return (signed << 1) ^ (signed >> 63);
    }
}
