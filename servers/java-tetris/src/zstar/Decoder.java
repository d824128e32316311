package zstar;

/** Turns a stream into messages and faults. It takes single bytes, so it cannot matter how the stream was cut. */
interface Decoder {
    /** Takes the next byte. A decoder must not be used after it has reported a fatal fault. */
    void accept(byte next);

    /** Takes the end of the stream, and reports a message that it cut short. */
    void finish();

    /** Hears what a decoder finds, in order. */
    interface Listener {
        void onMessage(Message message);

        void onFault(Fault fault);
    }
}
