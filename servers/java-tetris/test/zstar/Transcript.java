package zstar;

import java.util.ArrayList;
import java.util.List;

/** The messages and faults that a decoder finds in a whole stream. */
final class Transcript implements Decoder.Listener {
    private final List<Object> results = new ArrayList<>();
    private boolean stopped;

    static Transcript of(Encoding encoding, byte[] stream) {
        Transcript transcript = new Transcript();
        Decoder decoder = encoding.decoder(transcript);
        for (int i = 0; i < stream.length && !transcript.stopped; i++) {
            decoder.accept(stream[i]);
        }
        if (!transcript.stopped) {
            decoder.finish();
        }
        return transcript;
    }

    @Override
    public void onMessage(Message message) {
        results.add(message);
    }

    @Override
    public void onFault(Fault fault) {
        results.add(fault);
        stopped = fault.fatal();
    }

    List<Object> results() {
        return results;
    }

    /** Throws if the stream had a fault. */
    List<Message> messages() {
        return results.stream().map(Message.class::cast).toList();
    }

    /** Gives the names of the messages, with its code in the place of each error. */
    String outline() {
        return String.join(" ", messages().stream()
                .map(message -> "error".equals(message.name()) ? message.string(0) : message.name())
                .toList());
    }
}
