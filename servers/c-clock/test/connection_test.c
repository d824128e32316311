// The phases of a connection, over a socket pair and with a made-up clock.
#include "src/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support.h"

static struct connection connection;
static int client;

static void client_sends(const char *text) {
    struct span bytes = span_of(text);
    CHECK(write(client, bytes.data, bytes.size) == (ssize_t)bytes.size);
    connection_read(&connection);
}

static enum phase phase_at(int64_t now) {
    connection_advance(&connection, now);
    return connection.phase;
}

static void silence_times_out_and_lingers(void) {
    CHECK(phase_at(GREETING_TIME - 1) == PHASE_SERVING);
    CHECK(phase_at(GREETING_TIME) == PHASE_LINGERING);
    char reply[256] = {0};
    CHECK(read(client, reply, sizeof reply - 1) > 0);
    CHECK(span_starts_with(span_of(reply), span_of("0 0 error ss\ntimeout\n")));
    client_sends("0 0 ping\n\n");
    CHECK(phase_at(GREETING_TIME + LINGER_TIME - 1) == PHASE_LINGERING);
    CHECK(read(client, reply, sizeof reply) == 0);
    CHECK(phase_at(GREETING_TIME + LINGER_TIME) == PHASE_DONE);
}

// Queues more than the socket will take.
static void fall_behind(void) {
    client_sends("0 0 hello\n\n");
    for (int i = 0; i < 30; i++) session_send_batch(&connection.player->session, &connection.player->room->scene);
    CHECK(phase_at(GREETING_TIME) == PHASE_SERVING);
    CHECK(shutdown(client, SHUT_WR) == 0);
    connection_read(&connection);
    CHECK(phase_at(GREETING_TIME) == PHASE_FLUSHING);
}

static void a_half_close_waits_for_the_output(void) {
    fall_behind();
    char bytes[65536];
    while (phase_at(GREETING_TIME) == PHASE_FLUSHING) CHECK(read(client, bytes, sizeof bytes) > 0);
    CHECK(connection.phase == PHASE_DONE && session_output(&connection.player->session).size == 0);
}

static void output_does_not_wait_for_ever(void) {
    fall_behind();
    CHECK(phase_at(GREETING_TIME + FLUSH_TIME) == PHASE_DONE);
}

int main(void) {
    void (*const tests[])(void) = {
        silence_times_out_and_lingers,
        a_half_close_waits_for_the_output,
        output_does_not_wait_for_ever,
    };
    struct room room;
    room_init(&room);
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        int pair[2];
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && fcntl(pair[0], F_SETFL, O_NONBLOCK) == 0);
        connection = connection_open(pair[0], &room, 0);
        client = pair[1];
        tests[i]();
        connection_close(&connection);
        close(client);
    }
    room_free(&room);
    return 0;
}
