package tetris;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import zstar.Command;
import zstar.Message;
import zstar.Scene;

/** Shows one player a well and the best scores. It describes whole frames, and {@link Scene} finds the changes. */
final class View {
    private static final int FIRST_GHOST = Stage.FIRST_FREE_OBJECT;
    private static final int FIRST_BLOCK = FIRST_GHOST + Shape.BLOCKS;
    private static final float GLIDE_SECONDS = 0.06f;
    private static final float FADE_SECONDS = 0.8f;
    private static final float GHOST_OPACITY = 0.35f;
    private static final int SIGMOID = 0;
    private static final int LINEAR = 1;

    private final Consumer<Message> out;
    private final Scene scene;
    private BestScores shownScores;

    /** The ids of the HUD's elements, from the bottom up. */
    private enum Hud { SCORE, PROGRESS, BEST_SCORES, BANNER, GAME_OVER, HINT }

    View(Consumer<Message> out) {
        this.out = out;
        this.scene = new Scene(out);
        Stage.MESSAGES.forEach(out);
    }

    void show(Well well, Set<Well.Event> events) {
        List<Message> frame = new ArrayList<>();
        for (Block block : well.stack()) {
            frame.add(move(FIRST_BLOCK + block.id(), block.cell().column(), block.cell().row()));
            frame.add(well.isOver()
                    ? paint(FIRST_BLOCK + block.id(), Color.STEEL, FADE_SECONDS)
                    : paint(FIRST_BLOCK + block.id(), Color.of(block.shape()), 0));
        }
        frame.addAll(well.isOver() ? gameOver() : falling(well));
        frame.addAll(preview(well.next()));
        frame.add(label(Hud.SCORE, "SCORE\n" + well.score(), 0.03f, 0.08f, 0.06f, Color.WHITE));
        String progress = "LEVEL " + well.level() + "\nLINES " + well.lines();
        frame.add(label(Hud.PROGRESS, progress, 0.03f, 0.24f, 0.04f, Color.PALE));
        scene.show(frame);
        for (Sound sound : Sound.values()) {
            if (events.contains(sound.event())) {
                out.accept(sound.play());
            }
        }
    }

    void show(BestScores best) {
        if (best.equals(shownScores)) {
            return;
        }
        shownScores = best;
        StringJoiner table = new StringJoiner("\n").add("BEST SCORES");
        best.entries().forEach(entry -> table.add(entry.score() + "  " + entry.name()));
        out.accept(label(Hud.BEST_SCORES, table.toString(), 0.97f, 0.08f, 0.035f, Color.GOLD));
    }

    private static List<Message> falling(Well well) {
        List<Message> messages = new ArrayList<>();
        Color color = Color.of(well.falling().shape());
        List<Cell> covered = new ArrayList<>();
        for (Block block : well.falling().blocks()) {
            messages.add(move(FIRST_BLOCK + block.id(), block.cell().column(), block.cell().row()));
            messages.add(paint(FIRST_BLOCK + block.id(), color, 0));
            covered.add(block.cell());
        }
        for (Block block : well.ghost().blocks()) {
            if (!covered.contains(block.cell())) {
                int id = FIRST_GHOST + block.id() % Shape.BLOCKS;
                messages.add(move(id, block.cell().column(), block.cell().row()));
                messages.add(paint(id, color.faded(GHOST_OPACITY), 0));
            }
        }
        return messages;
    }

    private static List<Message> preview(Piece next) {
        float middleX = next.corner().column() + (next.shape().size() - 1) / 2f;
        float middleY = next.shape() == Shape.I ? Well.ROWS - 2 : Well.ROWS - 1.5f;
        List<Message> messages = new ArrayList<>();
        for (Block block : next.blocks()) {
            float x = Stage.PREVIEW_X + block.cell().column() - middleX;
            float y = Stage.PREVIEW_Y + block.cell().row() - middleY;
            messages.add(move(FIRST_BLOCK + block.id(), x, y));
            messages.add(paint(FIRST_BLOCK + block.id(), Color.of(block.shape()), 0));
        }
        return messages;
    }

    private static List<Message> gameOver() {
        List<Float> shade = List.of(0f, 0f, 0f, 0.75f);
        return List.of(
                Command.HUD_BOX.with(Hud.BANNER.ordinal(), List.of(0f, 0.4f), List.of(1f, 0.2f), shade),
                label(Hud.GAME_OVER, "GAME OVER", 0.5f, 0.47f, 0.09f, Color.WHITE),
                label(Hud.HINT, "fire to play again", 0.5f, 0.56f, 0.035f, Color.GOLD));
    }

    private static Message move(int id, float x, float y) {
        return Command.OBJECT_MOVE.with(id, Stage.BLOCK_MESH, List.of(x, y, 0f), GLIDE_SECONDS, LINEAR);
    }

    private static Message paint(int id, Color color, float seconds) {
        return Command.OBJECT_COLOR.with(id, color.rgba(), seconds, SIGMOID);
    }

    private static Message label(Hud element, String text, float x, float y, float size, Color color) {
        return Command.HUD_TEXT.with(element.ordinal(), text, List.of(x, y), size, color.rgba());
    }
}
