package testing;

import java.io.IOException;
import tetris.TetrisTest;
import tetris.WellTest;
import zstar.CodecTest;
import zstar.SceneTest;
import zstar.ServerTest;
import zstar.SessionTest;

/** Runs every test. Start it in the server's folder, from where it finds the standard's vectors. */
public final class AllTests {
    private AllTests() {
    }

    public static void main(String[] arguments) throws IOException {
        Suite suite = new Suite();
        CodecTest.run(suite);
        SessionTest.run(suite);
        SceneTest.run(suite);
        ServerTest.run(suite);
        WellTest.run(suite);
        TetrisTest.run(suite);
        System.exit(suite.report() ? 0 : 1);
    }
}
