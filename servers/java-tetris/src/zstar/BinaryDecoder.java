package zstar;

import java.io.ByteArrayOutputStream;

/** Cuts a binary stream into frames, and hands each to a {@link FrameParser}. */
final class BinaryDecoder implements Decoder {
    private static final byte[] PREAMBLE = Encoding.BINARY.preamble();
    private static final int MAX_LENGTH_BYTES = 5;
    private static final long UNKNOWN = -1;

    private final Listener listener;
    /** The bytes of the frame's length until that is known, and then of its body. It grows as they come (MSG-8). */
    private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
    private long bodyLength = UNKNOWN;
    private long offset;
    private long frameOffset = PREAMBLE.length;

    BinaryDecoder(Listener listener) {
        this.listener = listener;
    }

    @Override
    public void accept(byte next) {
        if (offset < PREAMBLE.length) {
            if (next != PREAMBLE[(int) offset]) {
                listener.onFault(Fault.fatal(ErrorCode.BAD_FRAME, "offset 0: the preamble is FA 7A 2A 31 0A"));
            }
            offset++;
            return;
        }
        offset++;
        pending.write(next);
        boolean endsVarint = (next & 0x80) == 0;
        if (bodyLength == UNKNOWN && (endsVarint || pending.size() == MAX_LENGTH_BYTES)) {
            readLength();
        }
        if (pending.size() == bodyLength) {
            takePending().deliverTo(listener);
            bodyLength = UNKNOWN;
            frameOffset = offset;
        }
    }

    @Override
    public void finish() {
        if (offset > 0 && offset < PREAMBLE.length) {
            listener.onFault(Fault.fatal(ErrorCode.BAD_FRAME, "offset 0: the input ends inside the preamble"));
        } else if (offset > frameOffset) {
            String name = bodyLength == UNKNOWN ? "" : takePending().claimedName();
            listener.onFault(Fault.recoverable(ErrorCode.BAD_FRAME, place() + ": the input ends inside a frame", name));
        }
    }

    private void readLength() {
        int lengthBytes = pending.size();
        try {
            bodyLength = takePending().readVarint(Integer.SIZE);
        } catch (MalformedException e) {
            listener.onFault(Fault.fatal(ErrorCode.BAD_FRAME, place() + ": the length is no 32-bit varint"));
            return;
        }
        if (lengthBytes + bodyLength > Message.MAX_BYTES) {
            listener.onFault(Fault.tooLarge(place()));
        }
    }

    private FrameParser takePending() {
        FrameParser parser = new FrameParser(pending.toByteArray(), place());
        pending.reset();
        return parser;
    }

    private String place() {
        return "offset " + frameOffset;
    }
}
