package tetris;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import zstar.Game;
import zstar.Player;

/** A well for each player, and one table of best scores for all. */
final class Tetris implements Game {
    private final Random random;
    private final Map<Player, Seat> seats = new LinkedHashMap<>();
    private BestScores best = BestScores.NONE;

    Tetris(Random random) {
        this.random = random;
    }

    @Override
    public String name() {
        return "tetris";
    }

    @Override
    public void onJoin(Player player) {
        Seat seat = new Seat(player, random);
        seats.put(player, seat);
        seat.draw(best);
    }

    @Override
    public void onLeave(Player player) {
        Seat seat = seats.remove(player);
        if (seat != null) { // There is none if onJoin failed.
            best = best.with(player.name(), seat.bestScore());
        }
    }

    @Override
    public void onTick(int millis) {
        seats.forEach((player, seat) -> {
            seat.advance(millis);
            best = best.with(player.name(), seat.bestScore());
        });
        seats.values().forEach(seat -> seat.draw(best));
    }
}
