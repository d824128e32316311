// Conversations with a room, through its players' sessions.
#include "src/room.h"

#include "support.h"
#include "wire/catalogue.h"

#define HELLO "0 0 hello\n\n"
#define PING "0 0 ping\n\n"

static struct room room;

// What a player was sent since the last look.
static struct {
    struct buffer text;    // As canonical text, whatever the player's encoding.
    struct buffer summary; // The names of the messages that are not about the scene, but codes for errors.
} heard;

static void note(const struct message *message) {
    const struct kind *kind = kind_by_name(message->name);
    CHECK(kind && kind->sender != BY_CLIENT && kind_accepts(kind, message->signature));
    text_write(&heard.text, message);
    if (kind->sender == BY_SERVER) return;
    if (heard.summary.size > 0) buffer_add_byte(&heard.summary, ' ');
    buffer_add(&heard.summary, span_is(message->name, "error") ? message->values[0].bytes : message->name);
}

static void forget(void) {
    buffer_free(&heard.text);
    buffer_free(&heard.summary);
}

// Reads all of the output. In binary this works once, since it expects the preamble.
static bool hears(struct player *player, const char *summary) {
    forget();
    struct reader reader = {0};
    while (!reader.ended) {
        struct span output = session_output(&player->session);
        reader_feed(&reader, output);
        session_wrote(&player->session, output.size);
        for (struct reading reading; reader_next(&reader, &reading); reading_free(&reading)) {
            CHECK(!reading.fault);
            note(&reading.message);
        }
    }
    CHECK(reader.encoding == ENCODING_UNKNOWN || reader.encoding == player->session.reader.encoding);
    reader_free(&reader);
    return span_is(buffer_span(&heard.summary), summary);
}

static size_t times_heard(const char *part) {
    size_t times = 0;
    for (struct span rest = buffer_span(&heard.text); rest.size > 0; span_take(&rest, 1)) {
        times += span_starts_with(rest, span_of(part));
    }
    return times;
}

static void say(struct player *player, const char *text) {
    session_receive(&player->session, span_of(text));
}

static void say_repeated(struct player *player, const char *start, const char *middle, size_t times, const char *end) {
    struct buffer text = {0};
    buffer_add_string(&text, start);
    add_repeated(&text, middle, times);
    buffer_add_string(&text, end);
    session_receive(&player->session, buffer_span(&text));
    buffer_free(&text);
}

static struct player *join(const char *greeting) {
    struct player *player = room_add_player(&room);
    say(player, greeting);
    CHECK(hears(player, "olleh"));
    return player;
}

static bool is_closed(const struct player *player) {
    return player->session.state == SESSION_CLOSED;
}

static void conversations_follow_the_standard(void) {
    const struct {
        const char *name;
        struct span input;
        const char *replies;
        bool closes;
    } cases[] = {
        {"CONN-1", BYTES("\n0 0 hello\n"), "", false},
        {"CONN-3 olleh", BYTES("0 0 olleh s\nada\n\n"), "olleh", false},
        {"CONN-3 fault", BYTES("0 0 hello s\n\n" PING), "bad-count", true},
        {"CONN-3 signature", BYTES("0 0 hello ss\nada\nroom=a\n\n"), "wrong-signature", true},
        {"CONN-3 binary", BYTES(BINARY_PREAMBLE "\x01\x02"), "bad-frame", true},
        {"CONN-4", BYTES(PING), "olleh pong", false},
        {"CONN-4 fault", BYTES("0 0 t x\n\n" PING), "olleh bad-signature pong", false},
        {"CONN-7", BYTES("0 0 hello s[*ss\nada\n1\ngather\ngather=sessions\n\n"), "olleh", false},
        {"ROUTE-15", BYTES("0 0 hello s[*s\nada\n1\ngather=sessions\n\n"), "refused", true},
        {"CONN-12", BYTES(HELLO "0 0 tank.hit\n\n0 0 pong\n\n"), "olleh", false},
        {"CONN-13", BYTES(HELLO "0 0 olleh i\n1\n\n0 0 sky\n\n"), "olleh not-allowed not-allowed", false},
        {"CONN-13 state", BYTES("0 0 stateReset\n\n0 0 timeNow\n\n"), "olleh not-allowed not-allowed", false},
        {"CONN-13 no items", BYTES(BINARY_PREAMBLE "\x01\x64\x01\x78"), "olleh not-allowed", false},
        {"ignored", BYTES("0 0 stateResend\n\n0 0 resumeAck i\n1\n\n0 0 timeAsk d\n1\n\n"), "olleh", false},
        {"CONN-14 ignored", BYTES("0 0 resumeAck\n\n0 0 timeAsk\n\n"), "olleh wrong-signature wrong-signature", false},
        {"CONN-14 missing", BYTES("0 0 control i\n1\n\n"), "olleh wrong-signature", false},
        {"CONN-14 differs", BYTES("0 0 bye [1s\nx\n\n"), "olleh wrong-signature", false},
        {"CONN-14 extra", BYTES("0 0 chatMSG sif\nhi\n0\n1\n\n"), "olleh chatMSG", false},
        {"CONN-15", BYTES(PING "x\n\n" PING), "olleh pong bad-header pong", false},
        {"CONN-16", BYTES("GET / HTTP/1.1\r\n"), "bad-header", true},
        {"CONN-16 binary", BYTES("\xFAx"), "bad-frame", true},
        {"CONN-18", BYTES("0 0 error\n\n0 0 error ss\n\n0 0 error x\n\n"), "olleh", false},
        {"CONN-18 binary", BYTES(BINARY_PREAMBLE "\x01\x08\x01\x09\x07\x00\x05" "error"), "olleh", false},
        {"CONN-24", BYTES(PING "0 0 bye\n\n" PING), "olleh pong", true},
        {"CONN-28", BYTES("0 0 chatMSG si\nhi\n3\n\n"), "olleh not-allowed", false},
        {"MSG-7 binary", BYTES(BINARY_PREAMBLE "\xFE\xFF\x03"), "too-large", true},
        {"MSG-5 binary", BYTES(BINARY_PREAMBLE "\xFD\xFF\x03"), "", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        name_case(span_of(cases[i].name));
        struct player *player = room_add_player(&room);
        session_receive(&player->session, cases[i].input);
        CHECK(hears(player, cases[i].replies));
        CHECK(is_closed(player) == cases[i].closes);
    }
}

static void the_end_of_input_gets_its_replies(void) {
    struct player *player = join(HELLO);
    say(player, PING "0 0 ping i\n-3");
    say(player, "");
    CHECK(hears(player, "pong bad-count") && is_closed(player));
}

static void text_is_limited_while_it_arrives(void) {
    struct player *player = join(HELLO);
    say_repeated(player, "0 0 ping s\n", "a", MAX_MESSAGE_SIZE - 13, "\n\n");
    CHECK(hears(player, "pong") && heard.text.size == MAX_MESSAGE_SIZE);
    say_repeated(player, "0 0 ping s\n", "a", MAX_MESSAGE_SIZE - 10, "");
    CHECK(hears(player, "too-large") && is_closed(player));
}

static void names_are_cleaned(void) {
    join("0 0 hello s\n\" a\\u001b\\n\\u0085\\u007fda \"\n\n");
    CHECK(times_heard("\nversion=1\nroom=clock\nplayer=ada\nid=1\n") == 1);
    join("0 0 hello s\n\"\\t \"\n\n");
    CHECK(times_heard("\nplayer=guest2\n") == 1);
    struct player *player = room_add_player(&room);
    say_repeated(player, "0 0 hello s\n", "é", 1000, "\n\n");
    CHECK(hears(player, "olleh") && times_heard("é") == MAX_NAME_CHARACTERS);
}

static void chat_reaches_players_in_both_encodings(void) {
    struct player *ada = join("0 0 hello s\nada\n\n");
    struct player *silent = room_add_player(&room);
    struct player *binary = room_add_player(&room);
    session_receive(&binary->session, BYTES(BINARY_PREAMBLE "\x03\x02\x00\x00"));
    say(ada, "0 0 chatMSG si\nhi\n0\n\n");
    CHECK(hears(ada, "chatMSG") && times_heard("\nada: hi\n0\n") == 1);
    CHECK(hears(binary, "olleh chatMSG") && times_heard("\nada: hi\n0\n") == 1);
    CHECK(hears(silent, ""));
}

static void chat_is_split_only_when_it_must_be(void) {
    struct player *player = join(HELLO);
    say_repeated(player, "0 0 chatMSG si\n", "a", 65000, "\n0\n\n");
    CHECK(hears(player, "chatMSG"));
    say_repeated(player, "0 0 chatMSG si\n", "é\x01", 9000, "\n0\n\n");
    CHECK(hears(player, "chatMSG chatMSG chatMSG") && times_heard("é\\u0001") == 9000);
}

static void controls_are_clamped_and_private(void) {
    struct player *player = join(HELLO);
    struct player *other = join(HELLO);
    say(player, "0 0 control ii\n1\n99\n\n0 0 control ii\n2\n-99\n\n");
    CHECK(hears(player, "") && times_heard("\n12:45:30\n") == 1 && times_heard("\nUTC+00:45\n") == 1);
    say(player, "0 0 control ii\n3\n1\n\n");
    CHECK(hears(player, "") && times_heard("objectTurn") == 1);
    say(player, "0 0 control ii\n4\n1\n\n");
    CHECK(hears(player, "") && heard.text.size == 0);
    CHECK(hears(other, "") && heard.text.size == 0);
}

static void the_clock_moves_once_a_second(void) {
    struct player *player = join(HELLO);
    CHECK(times_heard("controlDef") == 3 && times_heard("\n12:00:30\n") == 1);
    room_set_time(&room, room.time * 1000 + 999);
    CHECK(hears(player, "") && heard.text.size == 0);
    room_set_time(&room, (room.time + 1) * 1000);
    CHECK(hears(player, "") && times_heard("\n12:00:31\n") == 1);
    CHECK(times_heard("objectTurn") == 4 && times_heard("objectRotation") == 0);
    room_set_time(&room, (room.time + 60) * 1000);
    CHECK(hears(player, "") && times_heard("objectRotation") == 4);
}

static void a_slow_reader_is_closed_between_messages(void) {
    struct player *slow = join(HELLO);
    struct player *talker = join(HELLO);
    say(slow, PING);
    CHECK(session_output(&slow->session).size > 0); // The pong is on its way, and must arrive whole.
    for (size_t sent = 0; sent <= MAX_WAITING_SIZE; sent += 60000) {
        say_repeated(talker, "0 0 chatMSG si\n", "a", 60000, "\n0\n\n");
        CHECK(hears(talker, "chatMSG"));
    }
    CHECK(hears(slow, "pong too-slow") && is_closed(slow) && !is_closed(talker));
}

static void a_full_room_refuses(void) {
    for (int i = 0; i < MAX_PLAYERS; i++) say(room_add_player(&room), HELLO);
    struct player *last = room.players;
    struct player *extra = room_add_player(&room);
    say(extra, PING);
    CHECK(!is_closed(last) && hears(extra, "refused") && is_closed(extra));
    say(last, "0 0 bye\n\n");
    join(HELLO);
}

static void nothing_follows_a_dismissal(void) {
    struct player *player = join(HELLO);
    session_dismiss(&player->session, "closing");
    say(player, PING);
    room_set_time(&room, (room.time + 1) * 1000);
    CHECK(hears(player, "bye") && span_is(buffer_span(&heard.text), "0 0 bye s\nclosing\n\n"));
}

int main(void) {
    void (*const tests[])(void) = {
        the_end_of_input_gets_its_replies,
        text_is_limited_while_it_arrives,
        names_are_cleaned,
        chat_reaches_players_in_both_encodings,
        chat_is_split_only_when_it_must_be,
        controls_are_clamped_and_private,
        the_clock_moves_once_a_second,
        a_slow_reader_is_closed_between_messages,
        a_full_room_refuses,
        nothing_follows_a_dismissal,
        conversations_follow_the_standard,
    };
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        room_init(&room);
        room_set_time(&room, 43230250); // 12:00:30.25
        tests[i]();
        while (room.players) room_remove_player(room.players);
        room_free(&room);
    }
    forget();
    return 0;
}
