package zstar;

/** Says why some bytes are not what a decoder expected. The decoder adds the place, and makes a {@link Fault}. */
final class MalformedException extends Exception {
    private static final long serialVersionUID = 1L;

    MalformedException(String reason) {
        // No stack trace: bad input is ordinary, and a peer can send a lot of it.
        super(reason, null, false, false);
    }
}
