package zstar;

/** The part that differs from game to game. The server itself sees to greetings, errors, pings and chat. */
public interface Game {
    /** Gives the name by which the server greets its clients. */
    String name();

    /** Welcomes a player that has had its {@code olleh}, and now needs its controls and its scene. */
    void onJoin(Player player);

    /** Forgets a player. It is called once for each that joined, and never from inside another of these methods. */
    void onLeave(Player player);

    /** Lets time pass. */
    void onTick(int millis);
}
