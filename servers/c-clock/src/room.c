#include "room.h"

#include <stdlib.h>

#include "scene.h"
#include "wire/number.h"
#include "wire/utf8.h"

// The text encoding can take six bytes for one. A piece of chat this long still fits in a message, with a name.
enum { CHAT_PIECE_SIZE = 10000 };

enum control { CONTROL_HOURS = 1, CONTROL_QUARTERS, CONTROL_VIEW };

static unsigned count_players(const struct room *room) {
    unsigned count = 0;
    for (const struct player *player = room->players; player; player = player->next) {
        count += player->session.state == SESSION_OPEN;
    }
    return count;
}

// These two free the batch.
static void tell(struct player *player, struct batch *batch) {
    session_send_batch(&player->session, batch);
    batch_free(batch);
}

static void tell_everyone(struct room *room, struct batch *batch) {
    for (struct player *player = room->players; player; player = player->next) {
        session_send_batch(&player->session, batch);
    }
    batch_free(batch);
}

static void show_zone(struct player *player) {
    struct batch batch = {0};
    scene_show_zone(&batch, player->zone);
    scene_show_caption(&batch, clock_caption(player->room->time, player->zone), count_players(player->room));
    tell(player, &batch);
}

// C0, DEL, C1, and the separators of lines and paragraphs.
static bool is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7F && character <= 0x9F) || character == 0x2028 || character == 0x2029;
}

// Removes control characters from the name, and limits its length (CONN-40).
static void choose_name(struct player *player, struct span wish) {
    struct buffer clean = {0};
    uint32_t character;
    for (int count = 0; count < MAX_NAME_CHARACTERS && utf8_take(&wish, &character);) {
        if (is_control(character)) continue;
        utf8_add(&clean, character);
        count++;
    }
    buffer_add(&player->name, span_trim(buffer_span(&clean)));
    buffer_free(&clean);
    if (player->name.size == 0) {
        buffer_add_string(&player->name, "guest");
        integer_write(&player->name, player->id);
    }
}

static void admit(struct player *player) {
    struct buffer name = {0};
    buffer_add_string(&name, "player=");
    buffer_add(&name, buffer_span(&player->name));
    struct buffer id = {0};
    buffer_add_string(&id, "id=");
    integer_write(&id, player->id);
    // No client's version is lower than 1 (CONN-6).
    session_admit(&player->session, MESSAGE("olleh", "s[*s", STRING("c-clock"), COUNT(4), STRING("version=1"),
                                            STRING("room=clock"), SPAN(buffer_span(&name)), SPAN(buffer_span(&id))));
    buffer_free(&name);
    buffer_free(&id);
}

static void greet(void *context, struct span name) {
    struct player *player = context;
    struct room *room = player->room;
    if (count_players(room) >= MAX_PLAYERS) {
        session_fail(&player->session, "refused", "the room is full");
        return;
    }
    player->id = ++room->last_id;
    choose_name(player, name);
    admit(player);

    // A player that joins gets the current scene (SCENE-4).
    session_send_batch(&player->session, &room->scene);
    struct batch batch = {0};
    scene_place(&batch, room->time, room->elapsed);
    scene_advance(&batch, room->time, room->elapsed);
    tell(player, &batch);
    show_zone(player);
}

static void add_chat_line(struct batch *batch, const struct player *speaker, struct span text) {
    struct buffer line = {0};
    buffer_add(&line, buffer_span(&speaker->name));
    buffer_add_string(&line, ": ");
    buffer_add(&line, text);
    batch_add(batch, MESSAGE("chatMSG", "si", SPAN(buffer_span(&line)), INT(0)));
    buffer_free(&line);
}

static void chat(struct player *speaker, struct span text, int64_t channel) {
    if (channel != 0) {
        // Chat for a channel that the sender is not in must not be passed on (CONN-28).
        session_send_error(&speaker->session, "not-allowed", "you are in no channel but 0");
        return;
    }
    struct batch batch = {0};
    add_chat_line(&batch, speaker, text);
    if (batch.text.size > MAX_MESSAGE_SIZE) { // Split it (CONN-39). The text form is always the larger.
        batch_free(&batch);
        while (text.size > 0) add_chat_line(&batch, speaker, utf8_take_up_to(&text, CHAT_PIECE_SIZE));
    }
    tell_everyone(speaker->room, &batch);
}

// A value is clamped to its control's range (CONN-30). Every control here runs from -1 to 1.
static void use_control(struct player *player, int64_t id, int64_t value) {
    int direction = (value > 0) - (value < 0);
    if (id == CONTROL_HOURS || id == CONTROL_QUARTERS) {
        player->zone = clock_shift_zone(player->zone, direction * (id == CONTROL_HOURS ? 60 : 15));
        show_zone(player);
    } else if (id == CONTROL_VIEW) {
        struct batch batch = {0};
        scene_turn_view(&batch, direction);
        tell(player, &batch);
    }
}

static void handle(void *context, const struct message *message) {
    const struct value *values = message->values;
    if (span_is(message->name, "chatMSG")) chat(context, values[0].bytes, values[1].integer);
    if (span_is(message->name, "control")) use_control(context, values[0].integer, values[1].integer);
}

static void define_control(struct batch *out, enum control id, const char *name, const char *description,
                           bool continuous) {
    batch_add(out, MESSAGE("controlDef", "ssiiii", STRING(name), STRING(description), INT(id), INT(-1), INT(1),
                           INT(continuous)));
}

void room_init(struct room *room) {
    *room = (struct room){0};
    define_control(&room->scene, CONTROL_HOURS, "clock.zone.hours", "Shift your time zone by an hour", false);
    define_control(&room->scene, CONTROL_QUARTERS, "clock.zone.quarters", "Shift it by 15 minutes", false);
    define_control(&room->scene, CONTROL_VIEW, "generic.turn.x", "Look from the side", true);
    scene_build(&room->scene);
}

void room_free(struct room *room) {
    batch_free(&room->scene);
}

struct player *room_add_player(struct room *room) {
    static const struct session_handlers HANDLERS = {greet, handle};
    struct player *player = reallocate(NULL, sizeof *player);
    *player = (struct player){
        .session = {.handlers = &HANDLERS, .context = player},
        .room = room,
        .next = room->players,
    };
    room->players = player;
    return player;
}

void room_remove_player(struct player *player) {
    struct player **link = &player->room->players;
    while (*link != player) link = &(*link)->next;
    *link = player->next;
    session_free(&player->session);
    buffer_free(&player->name);
    free(player);
}

void room_set_time(struct room *room, int64_t milliseconds_since_1970) {
    int64_t previous = room->time;
    room->time = milliseconds_since_1970 / 1000;
    room->elapsed = (double)(milliseconds_since_1970 % 1000) / 1000;
    if (room->time == previous) return;

    struct batch batch = {0};
    if (clock_must_jump(previous, room->time)) scene_place(&batch, room->time, room->elapsed);
    scene_advance(&batch, room->time, room->elapsed);
    tell_everyone(room, &batch);

    unsigned player_count = count_players(room);
    for (struct player *player = room->players; player; player = player->next) {
        if (player->session.state != SESSION_OPEN) continue;
        scene_show_caption(&batch, clock_caption(room->time, player->zone), player_count);
        tell(player, &batch);
    }
}
