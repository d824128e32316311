package tetris;

import java.util.ArrayList;
import java.util.List;
import zstar.Command;
import zstar.Message;

/** All that never changes: camera, lights, meshes, sounds and the empty well. A cell is a metre wide. */
final class Stage {
    static final int BLOCK_MESH = 0;
    /** The stage's own objects have lower ids than this. */
    static final int FIRST_FREE_OBJECT = 100;
    /** The middle of the panel that shows the next piece. */
    static final float PREVIEW_X = 14;
    static final float PREVIEW_Y = 2.5f;

    static final List<Message> MESSAGES = new Stage().build();

    private static final float MIDDLE_X = (Well.COLUMNS - 1) / 2f;
    private static final float MIDDLE_Y = (Well.ROWS - 1) / 2f;

    private final List<Message> messages = new ArrayList<>();
    private int meshes = BLOCK_MESH;
    private int objects;

    private Stage() {
    }

    private List<Message> build() {
        messages.add(Command.CAMERA.with(List.of(MIDDLE_X, MIDDLE_Y, 34f), List.of(0f, 0f, 0f), 40f, 0f, 0));
        messages.add(Command.SKY.with(List.of(0.07f, 0.07f, 0.16f)));
        messages.add(Command.LIGHT.with(0, "ambient", List.of(1f, 1f, 1f), 0.3f, List.of(0f, 1f, 0f), 0f));
        messages.add(Command.LIGHT.with(1, "directional", List.of(1f, 1f, 1f), 0.9f, List.of(-2f, 4f, 4f), 0f));
        messages.add(BlockMesh.definition(BLOCK_MESH));
        for (Sound sound : Sound.values()) {
            messages.add(sound.definition());
        }
        addWell();
        addPreview();
        addTitle();
        return List.copyOf(messages);
    }

    private void addWell() {
        place(box(Well.COLUMNS, Well.ROWS, 0.2f), MIDDLE_X, MIDDLE_Y, -0.7f, new Color(0.03f, 0.03f, 0.07f, 1));
        int stripe = box(1, Well.ROWS, 0.1f);
        for (int column = 0; column < Well.COLUMNS; column += 2) {
            place(stripe, column, MIDDLE_Y, -0.6f, new Color(0.06f, 0.06f, 0.12f, 1));
        }
        int wall = box(0.5f, Well.ROWS, 1.5f);
        place(wall, -0.75f, MIDDLE_Y, 0, Color.STEEL);
        place(wall, Well.COLUMNS - 0.25f, MIDDLE_Y, 0, Color.STEEL);
        place(box(Well.COLUMNS + 1, 0.5f, 1.5f), MIDDLE_X, -0.75f, 0, Color.STEEL);
    }

    private void addPreview() {
        place(box(5.4f, 4.4f, 0.2f), PREVIEW_X, PREVIEW_Y, -0.8f, Color.STEEL);
        place(box(5, 4, 0.2f), PREVIEW_X, PREVIEW_Y, -0.7f, new Color(0.03f, 0.03f, 0.07f, 1));
        place(text("NEXT", 0.7f), PREVIEW_X, PREVIEW_Y + 3, -0.7f, Color.PALE);
    }

    private void addTitle() {
        String title = "TETRIS";
        List<Shape> rainbow = List.of(Shape.Z, Shape.L, Shape.O, Shape.S, Shape.I, Shape.T);
        for (int i = 0; i < title.length(); i++) {
            place(text(title.substring(i, i + 1), 1.75f), -3.25f, 17.5f - 2.5f * i, 0, Color.of(rainbow.get(i)));
        }
    }

    private int box(float width, float height, float depth) {
        messages.add(Command.MESH_SHAPE.with(++meshes, "box", List.of(width, height, depth)));
        return meshes;
    }

    private int text(String letters, float height) {
        messages.add(Command.MESH_TEXT.with(++meshes, letters, height, height / 4));
        return meshes;
    }

    private void place(int mesh, float x, float y, float z, Color color) {
        messages.add(Command.OBJECT.with(++objects, mesh, List.of(x, y, z)));
        messages.add(Command.OBJECT_COLOR.with(objects, color.rgba(), 0f, 0));
    }
}
