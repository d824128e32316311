// How the clock looks. Each function adds its messages to a batch.
#ifndef SCENE_H
#define SCENE_H

#include "clock.h"
#include "wire/writer.h"

// Everything that is the same for all players at all times.
void scene_build(struct batch *out);

// Puts the moving parts where they are `elapsed` seconds after `time`.
void scene_place(struct batch *out, int64_t time, double elapsed);
// Moves them from there until the next whole second.
void scene_advance(struct batch *out, int64_t time, double elapsed);

// Adds messages that are meant for one player only.
void scene_show_zone(struct batch *out, int zone);
void scene_show_caption(struct batch *out, struct caption caption, unsigned player_count);
// The direction is from -1, to the left, to 1.
void scene_turn_view(struct batch *out, int direction);

#endif
