package zstar;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntConsumer;

/** One client's conversation, by the chapter "Connections". It takes bytes and gives bytes, and knows no socket. */
final class Session implements Player, Decoder.Listener {
    private final Link link;
    private final Room room;
    private final Map<Integer, IntConsumer> controls = new HashMap<>();
    private State state = State.GREETING;
    /** Text until the client's first byte says otherwise (CONN-1). */
    private Encoding encoding = Encoding.TEXT;
    /** Null until the client's first byte. */
    private Decoder decoder;
    private String name = "";

    private enum State { GREETING, OPEN, CLOSED }

    Session(Link link, Room room) {
        this.link = link;
        this.room = room;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void addControl(Control control, IntConsumer action) {
        int id = controls.size() + 1;
        controls.put(id, value -> action.accept(control.clamp(value)));
        send(control.definition(id));
    }

    @Override
    public void send(Message message) {
        sendEncoded(encoding.encode(message));
    }

    void sendEncoded(byte[] bytes) {
        if (!isClosed() && !link.offer(bytes)) {
            // A reader that is too slow loses its whole queue, and gets the error too-slow (CONN-38).
            link.discardQueue();
            closeWith(ErrorCode.TOO_SLOW.because("too many messages are waiting for you to read them"));
        }
    }

    Encoding encoding() {
        return encoding;
    }

    boolean awaitsGreeting() {
        return state == State.GREETING;
    }

    boolean isClosed() {
        return state == State.CLOSED;
    }

    /** Handles what the client sent. Whatever comes after the close is ignored (CONN-24, CONN-26). */
    void receive(ByteBuffer bytes) {
        while (bytes.hasRemaining() && !isClosed()) {
            byte next = bytes.get();
            if (decoder == null) {
                encoding = Encoding.startingWith(next);
                decoder = encoding.decoder(this);
                sendEncoded(encoding.preamble());
            }
            decoder.accept(next);
        }
    }

    /** When the client stops sending, it gets its replies and then the server closes (CONN-25). */
    void endOfInput() {
        if (decoder != null && !isClosed()) {
            decoder.finish();
        }
        close();
    }

    /** Closes from this side. A client that is no player yet can only be refused (CONN-5). */
    void dismiss(String reason) {
        closeWith(awaitsGreeting() ? ErrorCode.REFUSED.because(reason) : Command.BYE.with(reason));
    }

    void closeWith(Message last) {
        send(last);
        close();
    }

    void close() {
        if (!isClosed()) {
            state = State.CLOSED;
            link.close();
        }
    }

    @Override
    public void onMessage(Message message) {
        Command command = Command.named(message.name()).orElse(null);
        if (awaitsGreeting() && command != null && command.isGreeting()) {
            greet(command, message);
            return;
        }
        admitIfNew();
        // An unknown name is ignored (CONN-12), and an error is never answered (CONN-18).
        if (isClosed() || command == null || command == Command.ERROR) {
            return;
        }
        if (command.isGreeting() || !command.clientMaySend()) {
            send(ErrorCode.NOT_ALLOWED.because("a player cannot send " + message.name()));
        } else if (!command.accepts(message.signature())) {
            send(wrongSignature(command));
        } else {
            guard(() -> handle(command, message));
        }
    }

    @Override
    public void onFault(Fault fault) {
        Command command = Command.named(fault.name()).orElse(null);
        Message error = fault.code().because(fault.explanation());
        if (fault.fatal() || awaitsGreeting() && command != null && command.isGreeting()) {
            // A fault in the greeting, or a fatal fault, closes the connection (CONN-3, CONN-16, CONN-17).
            closeWith(error);
            return;
        }
        admitIfNew();
        if (command != Command.ERROR) {
            send(error);
        }
    }

    private void greet(Command command, Message message) {
        if (command.accepts(message.signature())) {
            admit(Greeting.of(message));
        } else {
            closeWith(wrongSignature(command));
        }
    }

    private void admitIfNew() {
        if (awaitsGreeting()) {
            admit(Greeting.IMPLIED);
        }
    }

    private void admit(Greeting greeting) {
        if (greeting.options().containsKey("gather")) {
            // A server that is not configured for a gathered link refuses it (ROUTE-15).
            dismiss("this server takes no gathered links");
        } else if (room.isFull()) {
            dismiss("the server is full");
        } else {
            int id = room.nextId();
            name = greeting.name().isEmpty() ? "player" + id : greeting.name();
            state = State.OPEN;
            guard(() -> room.admit(this, id));
        }
    }

    private void handle(Command command, Message message) {
        switch (command) {
            case PING -> send(new Message(Command.PONG.wireName(), message.signature(), message.values()));
            case CHAT_MSG -> chat(message.string(0), message.integer(1));
            case CONTROL -> control(message.integer(0), message.integer(1));
            case BYE -> close();
            default -> {
                // A pong needs no answer (CONN-20), and this server neither sends state nor resumes.
            }
        }
    }

    private void chat(String text, int channel) {
        if (channel == Room.EVERYONE) {
            room.chat(name, text);
        } else {
            // Chat for a channel that the sender is not in must not be passed on (CONN-28).
            send(ErrorCode.NOT_ALLOWED.because("you are not in channel " + channel));
        }
    }

    private void control(int id, int value) {
        IntConsumer action = controls.get(id);
        if (action != null) {
            action.accept(value);
        }
    }

    /** Keeps a bug that one player's message sets off from ending everyone's game. */
    private void guard(Runnable handler) {
        try {
            handler.run();
        } catch (RuntimeException e) {
            room.log("failed on a message of " + name + ": " + e);
            send(ErrorCode.INTERNAL.because("the server failed while handling that message"));
        }
    }

    private static Message wrongSignature(Command command) {
        return ErrorCode.WRONG_SIGNATURE.because(command.wireName() + " takes " + command.signature());
    }
}
