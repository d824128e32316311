#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "connection.h"

enum { MAX_CONNECTIONS = 1000, ACCEPT_PAUSE = 100, LONGEST_WAIT = 250 };

struct server {
    int listener;
    int64_t accept_after;
    struct room room;
    struct connection connections[MAX_CONNECTIONS];
    size_t connection_count;
};

// A signal that comes just before poll does not wake it, but is seen within LONGEST_WAIT milliseconds.
static volatile sig_atomic_t stop_requested;

static void request_stop(int signal_number) {
    (void)signal_number;
    stop_requested = 1;
}

static void catch_signals(void) {
    struct sigaction action = {.sa_handler = request_stop};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_handler = SIG_IGN; // The reader of the log may go away.
    sigaction(SIGPIPE, &action, NULL);
}

static int64_t milliseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool enable(int socket, int level, int option) {
    return setsockopt(socket, level, option, &(int){1}, sizeof(int)) == 0;
}

static bool set_non_blocking(int socket) {
    int flags = fcntl(socket, F_GETFL);
    return flags >= 0 && fcntl(socket, F_SETFL, flags | O_NONBLOCK) == 0;
}

// Returns the socket, or -1 with the reason in `problem`.
static int listen_on(const char *host, const char *port, const char **problem) {
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses;
    int status = getaddrinfo(host, port, &hints, &addresses);
    if (status != 0) {
        *problem = gai_strerror(status);
        return -1;
    }
    int listener = -1;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        listener = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
        if (listener >= 0 && enable(listener, SOL_SOCKET, SO_REUSEADDR) && set_non_blocking(listener) &&
            bind(listener, address->ai_addr, address->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0) {
            break;
        }
        *problem = strerror(errno);
        if (listener >= 0) close(listener);
        listener = -1;
    }
    freeaddrinfo(addresses);
    return listener;
}

static bool announce(int listener) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[128];
    char port[8];
    if (getsockname(listener, (struct sockaddr *)&address, &size) != 0) return false;
    int numeric = NI_NUMERICHOST | NI_NUMERICSERV;
    if (getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port, numeric) != 0) {
        return false;
    }
    bool ipv6 = address.ss_family == AF_INET6;
    printf("listening on zstar://%s%s%s:%s/\n", ipv6 ? "[" : "", host, ipv6 ? "]" : "", port);
    return fflush(stdout) == 0;
}

static void accept_connections(struct server *server, int64_t now) {
    while (server->connection_count < MAX_CONNECTIONS) {
        int socket = accept(server->listener, NULL, NULL);
        if (socket < 0) {
            // When descriptors run out the listener stays readable, and the loop would spin.
            if (errno != EAGAIN && errno != EWOULDBLOCK) server->accept_after = now + ACCEPT_PAUSE;
            return;
        }
        if (set_non_blocking(socket) && enable(socket, IPPROTO_TCP, TCP_NODELAY)) {
            server->connections[server->connection_count++] = connection_open(socket, &server->room, now);
        } else {
            close(socket);
        }
    }
}

static void log_player(const struct player *player, const char *event) {
    (void)fprintf(stderr, "player %" PRId64 " (%.*s) %s\n", player->id, (int)player->name.size, player->name.data,
                  event);
}

static void read_from(struct connection *connection) {
    bool was_admitted = connection->player->id != 0;
    connection_read(connection);
    if (!was_admitted && connection->player->id != 0) log_player(connection->player, "joined");
}

// Removes a connection, and moves the last one into its place in the array.
static void remove_connection(struct server *server, size_t index) {
    struct connection *connection = &server->connections[index];
    if (connection->player->id != 0) log_player(connection->player, "left");
    connection_close(connection);
    *connection = server->connections[--server->connection_count];
}

// How long poll may wait: until the clock's next second, but so briefly that deadlines need no timers of their own.
static int time_to_wait(const struct room *room) {
    int64_t left = (room->time + 1) * 1000 - milliseconds(CLOCK_REALTIME);
    return left < 0 ? 0 : left > LONGEST_WAIT ? LONGEST_WAIT : (int)left;
}

static bool run_once(struct server *server) {
    struct pollfd polled[MAX_CONNECTIONS + 1];
    size_t count = server->connection_count;
    for (size_t i = 0; i < count; i++) {
        polled[i] = (struct pollfd){.fd = server->connections[i].socket,
                                    .events = connection_events(&server->connections[i])};
    }
    bool accepting = count < MAX_CONNECTIONS && milliseconds(CLOCK_MONOTONIC) >= server->accept_after;
    polled[count] = (struct pollfd){.fd = accepting ? server->listener : -1, .events = POLLIN};

    if (poll(polled, (nfds_t)count + 1, time_to_wait(&server->room)) < 0) {
        if (errno == EINTR) return true;
        perror("clock: poll");
        return false;
    }

    int64_t now = milliseconds(CLOCK_MONOTONIC);
    room_set_time(&server->room, milliseconds(CLOCK_REALTIME));
    for (size_t i = 0; i < count; i++) {
        if (polled[i].revents & (POLLIN | POLLHUP | POLLERR)) read_from(&server->connections[i]);
    }
    for (size_t i = count; i-- > 0;) {
        connection_advance(&server->connections[i], now);
        if (server->connections[i].phase == PHASE_DONE) remove_connection(server, i);
    }
    if (polled[count].revents) accept_connections(server, now);
    return true;
}

static void shut_down(struct server *server) {
    close(server->listener);
    server->listener = -1;
    for (size_t i = 0; i < server->connection_count; i++) {
        // A peer says bye before it closes (CONN-22).
        session_dismiss(&server->connections[i].player->session, "the server is shutting down");
    }
    int64_t deadline = milliseconds(CLOCK_MONOTONIC) + LINGER_TIME;
    while (server->connection_count > 0 && milliseconds(CLOCK_MONOTONIC) < deadline) {
        if (!run_once(server)) break;
    }
    while (server->connection_count > 0) remove_connection(server, 0);
}

bool serve(const char *host, const char *port) {
    const char *problem = "it has no address";
    struct server server = {.listener = listen_on(host, port, &problem)};
    if (server.listener < 0) {
        (void)fprintf(stderr, "clock: cannot listen on %s port %s: %s\n", host, port, problem);
        return false;
    }
    catch_signals();
    room_init(&server.room);
    bool healthy = announce(server.listener);
    if (!healthy) perror("clock: cannot print the address");
    while (healthy && !stop_requested) healthy = run_once(&server);
    shut_down(&server);
    room_free(&server.room);
    return healthy;
}
