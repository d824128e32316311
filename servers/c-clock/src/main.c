// The command line.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server.h"
#include "wire/number.h"

#define USAGE "usage: clock [--host ADDRESS] [--port NUMBER]"

static int reject(const char *problem, const char *argument) {
    (void)fprintf(stderr, "clock: %s '%s' (" USAGE ")\n", problem, argument);
    return 2;
}

int main(int argc, char **argv) {
    const char *host = "127.0.0.1";
    const char *port = "7777";
    for (int i = 1; i < argc; i++) {
        const char *option = argv[i];
        if (strcmp(option, "--help") == 0) return puts(USAGE) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
        const char **setting = strcmp(option, "--host") == 0 ? &host : strcmp(option, "--port") == 0 ? &port : NULL;
        if (!setting) return reject("unknown argument", option);
        if (++i == argc) return reject("no value after", option);
        *setting = argv[i];
    }
    int64_t number;
    if (!integer_parse(span_of(port), 0, UINT16_MAX, &number)) return reject("a port is from 0 to 65535, not", port);
    return serve(host, port) ? EXIT_SUCCESS : EXIT_FAILURE;
}
