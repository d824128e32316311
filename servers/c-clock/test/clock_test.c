#include "src/clock.h"

#include <math.h>
#include <string.h>

#include "support.h"

static const int64_t MIDNIGHT = 1700006400;

static int64_t at(int hour, int minute, int second) {
    return MIDNIGHT + (hour * 3600 + minute * 60 + second);
}

static bool points_at(double degrees, double expected) {
    return fabs(remainder(degrees - expected, 360)) < 1e-6;
}

static void hands_show_the_time(void) {
    struct hands hands = clock_hands(at(15, 30, 0), 0);
    CHECK(points_at(hands.hour, 105) && points_at(hands.minute, 180) && points_at(hands.second, 0));
    CHECK(points_at(clock_hands(at(0, 0, 7), 0.5).second, 45));
}

static void hands_only_go_forwards_and_jump_by_whole_turns(void) {
    for (int64_t time = MIDNIGHT + 1; time <= at(24, 0, 0); time++) {
        struct hands reached = clock_hands(time - 1, 1);
        struct hands start = clock_hands(time, 0);
        CHECK(clock_must_jump(time - 1, time) == (reached.second != start.second));
        CHECK(points_at(reached.hour, start.hour) && points_at(reached.minute, start.minute));
        CHECK((float)clock_hands(time, 1).second - (float)start.second == 6);
        CHECK(clock_pendulum_side(time) == -clock_pendulum_side(time - 1));
    }
    CHECK(clock_must_jump(at(1, 0, 0), at(1, 0, 2)) && clock_must_jump(at(1, 0, 0), at(0, 59, 59)));
}

static void a_zone_leads_by_its_offset(void) {
    struct hands lead = clock_zone_lead(5 * 60 + 45);
    CHECK(points_at(lead.hour, 172.5) && points_at(lead.minute, 270) && points_at(lead.second, 0));
}

static void zones_end_at_the_date_line(void) {
    CHECK(clock_shift_zone(60, -15) == 45);
    CHECK(clock_shift_zone(EASTMOST_ZONE - 15, 60) == EASTMOST_ZONE);
    CHECK(clock_shift_zone(WESTMOST_ZONE, -15) == WESTMOST_ZONE);
}

static bool reads(struct caption caption, const char *time, const char *zone) {
    return strcmp(caption.time, time) == 0 && strcmp(caption.zone, zone) == 0;
}

static void captions_show_local_time(void) {
    CHECK(reads(clock_caption(at(9, 5, 3), 0), "09:05:03", "UTC"));
    CHECK(reads(clock_caption(at(23, 0, 0), 330), "04:30:00", "UTC+05:30"));
    CHECK(reads(clock_caption(0, -15), "23:45:00", "UTC-00:15"));
}

int main(void) {
    hands_show_the_time();
    hands_only_go_forwards_and_jump_by_whole_turns();
    a_zone_leads_by_its_offset();
    zones_end_at_the_date_line();
    captions_show_local_time();
    return 0;
}
