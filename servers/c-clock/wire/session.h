// The server's side of one connection: greeting, checks, errors, ping and closing. Bytes in, bytes out, no socket.
#ifndef SESSION_H
#define SESSION_H

#include "reader.h"
#include "writer.h"

// A reader for which more than this waits is closed as too slow (CONN-38).
enum { MAX_WAITING_SIZE = 2 * 1024 * 1024 };

enum session_state { SESSION_GREETING, SESSION_OPEN, SESSION_CLOSED };

// What a session asks of the game.
struct session_handlers {
    // Must call session_admit or session_fail. The name is as the client sent it.
    void (*greet)(void *context, struct span name);
    // Gets the catalogue's messages that are not about the connection, with direction and signature checked.
    void (*handle)(void *context, const struct message *message);
};

// Set the first two members, and zero the rest.
struct session {
    const struct session_handlers *handlers;
    void *context;

    enum session_state state;
    struct reader reader;
    // Output has two stages, so that `waiting` always holds whole messages and can be dropped.
    struct buffer waiting;
    struct buffer sending;
    size_t sent;
};

// No bytes mean the end of the input. A closed session discards what it is given.
void session_receive(struct session *session, struct span bytes);

void session_admit(struct session *session, const struct message *olleh);
// These three do nothing unless the session is open.
void session_send(struct session *session, const struct message *message);
void session_send_batch(struct session *session, const struct batch *batch);
void session_send_error(struct session *session, const char *code, const char *explanation);
// Closes with an error.
void session_fail(struct session *session, const char *code, const char *explanation);
// Closes with `bye`, or with `error refused` before the greeting.
void session_dismiss(struct session *session, const char *reason);

// The bytes to write next, which a closed session can have too. Then say how many were written.
struct span session_output(struct session *session);
void session_wrote(struct session *session, size_t size);

void session_free(struct session *session);

#endif
