// Moves bytes between a non-blocking socket and a player's session, and closes the socket with care.
#ifndef CONNECTION_H
#define CONNECTION_H

#include "room.h"

// Times are milliseconds on a monotonic clock.
enum { GREETING_TIME = 60000, FLUSH_TIME = 30000, LINGER_TIME = 1500 };

enum phase {
    PHASE_SERVING,
    PHASE_FLUSHING,  // The session is closed, but has output left.
    PHASE_LINGERING, // All is sent, and input is discarded (CONN-26).
    PHASE_DONE,
};

struct connection {
    int socket;
    struct player *player;
    enum phase phase;
    int64_t deadline; // For the greeting, and then for each phase of closing.
    bool input_ended;
};

struct connection connection_open(int socket, struct room *room, int64_t now);
// What to poll for.
short connection_events(struct connection *connection);
// Reads once, so that connections take turns.
void connection_read(struct connection *connection);
// Writes what the socket will take, and moves through the phases.
void connection_advance(struct connection *connection, int64_t now);
void connection_close(struct connection *connection);

#endif
