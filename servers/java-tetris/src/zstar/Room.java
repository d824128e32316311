package zstar;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The server's one room: its game, its players and their chat. */
final class Room {
    static final int EVERYONE = 0;
    static final int MAX_PLAYERS = 500;

    private final Game game;
    private final Consumer<String> log;
    private final List<Session> players = new ArrayList<>();
    private int lastId;

    Room(Game game, Consumer<String> log) {
        this.game = game;
        this.log = log;
    }

    boolean isFull() {
        return players.stream().filter(player -> !player.isClosed()).count() >= MAX_PLAYERS;
    }

    int nextId() {
        return ++lastId;
    }

    void admit(Session player, int id) {
        // No version is lower than 1, so CONN-6 need not look at the client's.
        List<String> options = List.of("version=1", "room=lobby", "player=" + player.name(), "id=" + id);
        player.send(Command.OLLEH.with(game.name(), options));
        players.add(player);
        log(player.name() + " joined");
        game.onJoin(player);
    }

    /** Relays a line to everyone, in halves if it is too large in either encoding (CONN-27, CONN-39). */
    void chat(String sender, String text) {
        Message message = Command.CHAT_MSG.with(sender + ": " + text, EVERYONE);
        Map<Encoding, byte[]> encoded = new EnumMap<>(Encoding.class);
        for (Encoding encoding : Encoding.values()) {
            encoded.put(encoding, encoding.encode(message));
        }
        if (encoded.values().stream().allMatch(bytes -> bytes.length <= Message.MAX_BYTES)) {
            players.forEach(player -> player.sendEncoded(encoded.get(player.encoding())));
        } else {
            int middle = text.offsetByCodePoints(0, text.codePointCount(0, text.length()) / 2);
            chat(sender, text.substring(0, middle));
            chat(sender, text.substring(middle));
        }
    }

    /** Any send can close a slow player, so the game hears of leavers only here, when it is in none of its loops. */
    void tick(int millis) {
        for (Session gone : players.stream().filter(Session::isClosed).toList()) {
            players.remove(gone);
            log(gone.name() + " left");
            game.onLeave(gone);
        }
        game.onTick(millis);
    }

    void log(String line) {
        log.accept(line);
    }
}
