// The listening socket and the poll loop.
#ifndef SERVER_H
#define SERVER_H

#include <stdbool.h>

// Serves until SIGINT or SIGTERM. False if it cannot, after saying why on standard error.
bool serve(const char *host, const char *port);

#endif
