package zstar;

/** The two forms in which messages travel. */
enum Encoding {
    TEXT, BINARY;

    /** Tells a client's encoding by its first byte (CAR-4). */
    static Encoding startingWith(byte first) {
        return first == BINARY.preamble()[0] ? BINARY : TEXT;
    }

    byte[] preamble() {
        return this == BINARY ? new byte[] {(byte) 0xFA, 'z', '*', '1', '\n'} : new byte[0];
    }

    Decoder decoder(Decoder.Listener listener) {
        return this == BINARY ? new BinaryDecoder(listener) : new TextDecoder(listener);
    }

    byte[] encode(Message message) {
        return this == BINARY ? BinaryEncoder.encode(message) : TextEncoder.encode(message);
    }
}
