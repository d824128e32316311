// The clock's rules: where its parts point, and what time it is in a zone. Pure functions.
#ifndef CLOCK_H
#define CLOCK_H

#include <stdbool.h>
#include <stdint.h>

// A `time` is whole seconds since 1970 in UTC. A `zone` is minutes ahead of UTC.
enum { WESTMOST_ZONE = -12 * 60, EASTMOST_ZONE = 14 * 60 };

// Degrees clockwise from twelve. They go on past 360, since a client would turn from 354 to 0 backwards (SCENE-14).
struct hands {
    double hour;
    double minute;
    double second;
};

// The hands in UTC, `later` seconds after `time`. They count from that day's start, to stay exact as float32.
struct hands clock_hands(int64_t time, double later);
// How much further the hands stand in a zone.
struct hands clock_zone_lead(int zone);
// Whether hands that were set going at `previous` must be put in place at `time`: at midnight, or after a gap.
bool clock_must_jump(int64_t previous, int64_t time);
// The side that the pendulum reaches at `time`: -1 or 1.
int clock_pendulum_side(int64_t time);

int clock_shift_zone(int zone, int minutes);

struct caption {
    char time[16]; // 14:05:09
    char zone[24]; // UTC+05:30
};

struct caption clock_caption(int64_t time, int zone);

#endif
