package zstar;

/**
 * Input that is no message. It has the name that the message claimed, or an empty one, since a faulty greeting and a
 * faulty error have rules of their own (CONN-3, CONN-18). Nothing can be read after a fatal fault.
 */
record Fault(ErrorCode code, String explanation, String name, boolean fatal) {
    static Fault recoverable(ErrorCode code, String explanation, String name) {
        return new Fault(code, explanation, name, false);
    }

    static Fault fatal(ErrorCode code, String explanation) {
        return new Fault(code, explanation, "", true);
    }

    static Fault tooLarge(String place) {
        return fatal(ErrorCode.TOO_LARGE, place + ": the limit is " + Message.MAX_BYTES + " bytes");
    }
}
