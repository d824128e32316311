package tetris;

import java.util.ArrayList;
import java.util.List;
import zstar.Command;
import zstar.Message;

/** A white cube whose front has bevelled edges, which catch the light and set it off from its neighbours. */
final class BlockMesh {
    private static final Ring BACK = new Ring(0.48f, -0.5f);
    private static final Ring SHOULDER = new Ring(0.48f, 0.35f);
    private static final Ring FRONT = new Ring(0.34f, 0.5f);

    private BlockMesh() {
    }

    /** A square around the z axis. */
    private record Ring(float half, float z) {
        /** Counts counter-clockwise from the bottom left. */
        List<Float> corner(int index) {
            return switch (index % 4) {
                case 0 -> List.of(-half, -half, z);
                case 1 -> List.of(half, -half, z);
                case 2 -> List.of(half, half, z);
                default -> List.of(-half, half, z);
            };
        }
    }

    static Message definition(int id) {
        List<List<Float>> corners = new ArrayList<>();
        for (int side = 0; side < 4; side++) {
            corners.add(FRONT.corner(side));
        }
        for (int side = 0; side < 4; side++) {
            corners.addAll(quad(BACK, SHOULDER, side));
            corners.addAll(quad(SHOULDER, FRONT, side));
        }
        // Each face has four vertices of its own, since shared ones would round the edges off.
        List<Integer> triangles = new ArrayList<>();
        for (int first = 0; first < corners.size(); first += 4) {
            triangles.addAll(List.of(first, first + 1, first + 2, first, first + 2, first + 3));
        }
        List<Float> vertices = corners.stream().flatMap(List::stream).toList();
        return Command.MESH_INLINE.with(id, vertices, triangles, List.of(), List.of());
    }

    private static List<List<Float>> quad(Ring far, Ring near, int side) {
        return List.of(far.corner(side), far.corner(side + 1), near.corner(side + 1), near.corner(side));
    }
}
