#include "clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static int time_of_day(int64_t time) {
    return (int)((time % DAY + DAY) % DAY);
}

static struct hands hands_after(double seconds) {
    return (struct hands){seconds * 30 / HOUR, seconds * 360 / HOUR, seconds * 360 / MINUTE};
}

struct hands clock_hands(int64_t time, double later) {
    return hands_after(time_of_day(time) + later);
}

struct hands clock_zone_lead(int zone) {
    struct hands lead = hands_after(zone * MINUTE);
    lead.second = 0; // A zone differs by whole minutes, which are whole turns of the second hand.
    return lead;
}

bool clock_must_jump(int64_t previous, int64_t time) {
    return time != previous + 1 || time_of_day(time) == 0;
}

int clock_pendulum_side(int64_t time) {
    return time % 2 == 0 ? -1 : 1;
}

int clock_shift_zone(int zone, int minutes) {
    int shifted = zone + minutes;
    return shifted < WESTMOST_ZONE ? WESTMOST_ZONE : shifted > EASTMOST_ZONE ? EASTMOST_ZONE : shifted;
}

struct caption clock_caption(int64_t time, int zone) {
    struct caption caption = {.zone = "UTC"};
    int local = time_of_day(time + (int64_t)zone * MINUTE);
    (void)snprintf(caption.time, sizeof caption.time, "%02d:%02d:%02d", local / HOUR, local / MINUTE % 60, local % 60);
    if (zone != 0) {
        char sign = zone < 0 ? '-' : '+';
        (void)snprintf(caption.zone, sizeof caption.zone, "UTC%c%02d:%02d", sign, abs(zone) / 60, abs(zone) % 60);
    }
    return caption;
}
