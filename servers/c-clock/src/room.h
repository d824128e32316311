// The one room: its players, their chat and their controls. It has no sockets, and is told the time.
#ifndef ROOM_H
#define ROOM_H

#include "wire/session.h"

enum { MAX_PLAYERS = 500, MAX_NAME_CHARACTERS = 32 };

// There is one for each connection. It takes part while its session is open.
struct player {
    struct session session;
    struct room *room;
    struct player *next;
    int64_t id; // 0 until it is admitted.
    struct buffer name;
    int zone;
};

struct room {
    struct player *players;
    int64_t last_id;
    struct batch scene;
    int64_t time;   // Whole seconds since 1970,
    double elapsed; // and the fraction.
};

void room_init(struct room *room);
// All players must have been removed.
void room_free(struct room *room);

struct player *room_add_player(struct room *room);
void room_remove_player(struct player *player);

// Call this when each second begins, and before any input is handled.
void room_set_time(struct room *room, int64_t milliseconds_since_1970);

#endif
