package zstar;

/** What a {@link Session} needs of its carrier. */
interface Link {
    /** Queues the bytes of one message without blocking, or returns false if the reader is too far behind. */
    boolean offer(byte[] bytes);

    /** Discards the messages of which nothing has been sent. */
    void discardQueue();

    /** Closes once the queue has been sent. */
    void close();
}
