#include "connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

// Small enough that the replies to one read never fill a queue.
enum { READ_SIZE = 8192 };

static bool should_retry(int error) {
    return error == EAGAIN || error == EWOULDBLOCK || error == EINTR;
}

struct connection connection_open(int socket, struct room *room, int64_t now) {
    return (struct connection){.socket = socket, .player = room_add_player(room), .deadline = now + GREETING_TIME};
}

short connection_events(struct connection *connection) {
    bool has_output = session_output(&connection->player->session).size > 0;
    return (short)((connection->input_ended ? 0 : POLLIN) | (has_output ? POLLOUT : 0));
}

void connection_read(struct connection *connection) {
    char bytes[READ_SIZE];
    ssize_t size = recv(connection->socket, bytes, sizeof bytes, 0);
    if (size >= 0) {
        connection->input_ended = size == 0;
        session_receive(&connection->player->session, (struct span){bytes, (size_t)size});
    } else if (!should_retry(errno)) {
        connection->phase = PHASE_DONE;
    }
}

// True if nothing is left to write.
static bool flush(struct connection *connection) {
    struct session *session = &connection->player->session;
    for (struct span output = session_output(session); output.size > 0; output = session_output(session)) {
        ssize_t size = send(connection->socket, output.data, output.size, MSG_NOSIGNAL);
        if (size < 0) {
            if (!should_retry(errno)) connection->phase = PHASE_DONE;
            return false;
        }
        session_wrote(session, (size_t)size);
    }
    return true;
}

void connection_advance(struct connection *connection, int64_t now) {
    struct session *session = &connection->player->session;
    if (session->state == SESSION_GREETING && now >= connection->deadline) {
        // A server may close a connection whose first message takes too long (CONN-10).
        session_fail(session, "timeout", "no message came in time");
    }
    if (connection->phase == PHASE_SERVING && session->state == SESSION_CLOSED) {
        connection->phase = PHASE_FLUSHING;
        connection->deadline = now + FLUSH_TIME;
    }
    if (flush(connection) && connection->phase == PHASE_FLUSHING) {
        shutdown(connection->socket, SHUT_WR);
        connection->phase = PHASE_LINGERING;
        connection->deadline = now + LINGER_TIME;
    }
    bool both_closed = connection->phase == PHASE_LINGERING && connection->input_ended;
    bool overdue = connection->phase != PHASE_SERVING && now >= connection->deadline;
    if (both_closed || overdue) connection->phase = PHASE_DONE;
}

void connection_close(struct connection *connection) {
    close(connection->socket);
    room_remove_player(connection->player);
}
