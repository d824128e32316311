#include "scene.h"

#include <stdio.h>

#include "mesh.h"

#define XYZ(x, y, z) FLOAT(x), FLOAT(y), FLOAT(z)
#define RGB(color) XYZ((color).red, (color).green, (color).blue)

enum { NONE = -1 };
enum easing { SIGMOID, LINEAR };
enum hud { HUD_TIME, HUD_ZONE, HUD_PLAYERS };

// The ids of the objects. If an object has a mesh of its own, that mesh has the same id.
enum part {
    WALL, CASE_SHADOW, TRUNK_SHADOW, CASE, CASE_RIM, BEZEL, CHAPTER_RING, DIAL, INNER_RING, SIGNATURE, HUB, PIN,
    // A hand hangs from a pivot that turns by the player's zone, so that its own motion is the same for everyone.
    HOUR_PIVOT, HOUR_HAND, MINUTE_PIVOT, MINUTE_HAND, SECOND_HAND, NEEDLE, COUNTERWEIGHT,
    PENDULUM, ROD, BOB, TRUNK, TRUNK_WINDOW, PLINTH, CAMERA_BOOM,
    FIRST_NUMERAL,
    FIRST_MARK = FIRST_NUMERAL + 12,
    HOUR_MARK_MESH = FIRST_MARK,
    MINUTE_MARK_MESH,
};

struct color {
    double red, green, blue;
};

static const struct color WHITE = {1, 1, 1};
static const struct color IVORY = {0.98, 0.95, 0.86};
static const struct color CREAM = {0.93, 0.87, 0.73};
static const struct color BRASS = {0.9, 0.69, 0.3};
static const struct color WALNUT = {0.4, 0.22, 0.12};
static const struct color EBONY = {0.13, 0.08, 0.06};
static const struct color INK = {0.1, 0.1, 0.13};
static const struct color STEEL_BLUE = {0.13, 0.22, 0.45};
static const struct color RED = {0.8, 0.13, 0.1};
static const struct color TEAL = {0.11, 0.27, 0.3};
static const struct color DARK_TEAL = {0.07, 0.19, 0.21};

static const double SWING_DEGREES = 7;
static const double VIEW_DEGREES = 35;

static struct vector at(double x, double y, double z) {
    return (struct vector){x, y, z};
}

static void place(struct batch *out, int id, int mesh, struct vector position) {
    batch_add(out, MESSAGE("object", "ii[3f", INT(id), INT(mesh), XYZ(position.x, position.y, position.z)));
}

static void show(struct batch *out, int id, int mesh, struct vector position, struct color color) {
    place(out, id, mesh, position);
    batch_add(out, MESSAGE("objectColor", "i[4ffi", INT(id), RGB(color), FLOAT(1), FLOAT(0), INT(SIGMOID)));
}

static void attach(struct batch *out, int id, int parent) {
    batch_add(out, MESSAGE("objectParent", "ii", INT(id), INT(parent)));
}

// These two take degrees clockwise. The protocol's angles run the other way.
static void point(struct batch *out, int id, double degrees) {
    batch_add(out, MESSAGE("objectRotation", "i[3f", INT(id), XYZ(0, 0, 0 - degrees)));
}

static void turn(struct batch *out, int id, double degrees, double seconds, enum easing easing) {
    batch_add(out, MESSAGE("objectTurn", "i[3ffi", INT(id), XYZ(0, 0, 0 - degrees), FLOAT(seconds), INT(easing)));
}

static void define_shape(struct batch *out, int mesh, const char *shape, struct vector size) {
    batch_add(out, MESSAGE("meshShape", "is[3f", INT(mesh), STRING(shape), XYZ(size.x, size.y, size.z)));
}

static void solid(struct batch *out, int id, const char *shape, struct vector size, struct vector position,
                  struct color color) {
    define_shape(out, id, shape, size);
    show(out, id, id, position, color);
}

// A cylinder, tipped over to face the viewer.
static void disc(struct batch *out, int id, double radius, double depth, struct vector position, struct color color) {
    solid(out, id, "cylinder", at(2 * radius, depth, 2 * radius), position, color);
    batch_add(out, MESSAGE("objectRotation", "i[3f", INT(id), XYZ(90, 0, 0)));
}

static void ring(struct batch *out, int id, double radius, double thickness, double z, struct color color) {
    mesh_ring(out, id, radius, thickness);
    show(out, id, id, at(0, 0, z), color);
}

static void letters(struct batch *out, int id, const char *text, double height, struct vector position,
                    struct color color) {
    batch_add(out, MESSAGE("meshText", "isff", INT(id), STRING(text), FLOAT(height), FLOAT(0.015)));
    show(out, id, id, position, color);
}

static void light(struct batch *out, int id, const char *kind, struct color color, double intensity,
                  struct vector from) {
    batch_add(out, MESSAGE("light", "is[3ff[3ff", INT(id), STRING(kind), RGB(color), FLOAT(intensity),
                           XYZ(from.x, from.y, from.z), FLOAT(0)));
}

static void build_room(struct batch *out) {
    batch_add(out, MESSAGE("sky", "[3f", RGB(DARK_TEAL)));
    light(out, 0, "ambient", WHITE, 0.3, at(0, 0, 0));
    light(out, 1, "point", IVORY, 0.85, at(-2, 2.5, 3));
    light(out, 2, "directional", WHITE, 0.15, at(3, -1, 2));
    solid(out, WALL, "box", at(60, 30, 0.1), at(0, 0, -0.4), TEAL);
    disc(out, CASE_SHADOW, 1.3, 0.01, at(0.07, -0.08, -0.345), DARK_TEAL);
    solid(out, TRUNK_SHADOW, "box", at(1, 1.2, 0.01), at(0.07, -1.63, -0.345), DARK_TEAL);

    place(out, CAMERA_BOOM, NONE, at(0, -0.45, 0));
    batch_add(out, MESSAGE("cameraParent", "i", INT(CAMERA_BOOM)));
    batch_add(out, MESSAGE("camera", "[3f[3fffi", XYZ(0, 0, 6.2), XYZ(0, 0, 0), FLOAT(36), FLOAT(0), INT(SIGMOID)));
}

static void build_case(struct batch *out) {
    disc(out, CASE, 1.26, 0.3, at(0, 0, -0.19), WALNUT);
    ring(out, CASE_RIM, 1.18, 0.22, -0.05, WALNUT);
    ring(out, BEZEL, 1.04, 0.11, 0, BRASS);
    solid(out, TRUNK, "box", at(1, 1.2, 0.16), at(0, -1.5, -0.27), WALNUT);
    solid(out, TRUNK_WINDOW, "box", at(0.84, 1.1, 0.02), at(0, -1.47, -0.19), EBONY);
    solid(out, PLINTH, "box", at(1.14, 0.08, 0.34), at(0, -2.13, -0.18), WALNUT);

    place(out, PENDULUM, NONE, at(0, 0, -0.12));
    solid(out, ROD, "cylinder", at(0.03, 1.7, 0.03), at(0, -0.85, 0), BRASS);
    solid(out, BOB, "sphere", at(0.36, 0.36, 0.11), at(0, -1.74, 0), BRASS);
    attach(out, ROD, PENDULUM);
    attach(out, BOB, PENDULUM);
}

static void build_dial(struct batch *out) {
    disc(out, CHAPTER_RING, 1.04, 0.04, at(0, 0, -0.02), IVORY);
    disc(out, DIAL, 0.52, 0.01, at(0, 0, 0), CREAM);
    ring(out, INNER_RING, 0.52, 0.02, 0.005, BRASS);
    letters(out, SIGNATURE, "z*", 0.11, at(0, 0.29, 0.01), WALNUT);

    define_shape(out, HOUR_MARK_MESH, "box", at(0.03, 0.09, 0.02));
    define_shape(out, MINUTE_MARK_MESH, "box", at(0.011, 0.05, 0.01));
    for (int minute = 0; minute < 60; minute++) {
        bool on_hour = minute % 5 == 0;
        struct vector position = on_circle(on_hour ? 0.91 : 0.93, minute * 6, 0.005);
        show(out, FIRST_MARK + minute, on_hour ? HOUR_MARK_MESH : MINUTE_MARK_MESH, position, INK);
        point(out, FIRST_MARK + minute, minute * 6);
    }
    for (int hour = 1; hour <= 12; hour++) {
        char numeral[12];
        (void)snprintf(numeral, sizeof numeral, "%d", hour);
        letters(out, FIRST_NUMERAL + hour - 1, numeral, 0.15, on_circle(0.7, hour * 30, 0.01), INK);
    }
}

static void hand(struct batch *out, int id, int pivot, double length, double width, double z) {
    place(out, pivot, NONE, at(0, 0, z));
    mesh_hand(out, id, length, width);
    show(out, id, id, at(0, 0, 0), STEEL_BLUE);
    attach(out, id, pivot);
}

static void build_hands(struct batch *out) {
    hand(out, HOUR_HAND, HOUR_PIVOT, 0.6, 0.13, 0.03);
    hand(out, MINUTE_HAND, MINUTE_PIVOT, 0.9, 0.1, 0.065);
    place(out, SECOND_HAND, NONE, at(0, 0, 0.1));
    solid(out, NEEDLE, "box", at(0.012, 1.16, 0.008), at(0, 0.36, 0), RED);
    disc(out, COUNTERWEIGHT, 0.04, 0.01, at(0, -0.22, 0), RED);
    attach(out, NEEDLE, SECOND_HAND);
    attach(out, COUNTERWEIGHT, SECOND_HAND);
    disc(out, HUB, 0.06, 0.09, at(0, 0, 0.045), STEEL_BLUE);
    solid(out, PIN, "sphere", at(0.08, 0.08, 0.05), at(0, 0, 0.1), BRASS);
}

void scene_build(struct batch *out) {
    build_room(out);
    build_case(out);
    build_dial(out);
    build_hands(out);
}

void scene_place(struct batch *out, int64_t time, double elapsed) {
    struct hands hands = clock_hands(time, elapsed);
    point(out, HOUR_HAND, hands.hour);
    point(out, MINUTE_HAND, hands.minute);
    point(out, SECOND_HAND, hands.second);
    point(out, PENDULUM, SWING_DEGREES * clock_pendulum_side(time) * (1 - 2 * elapsed));
}

void scene_advance(struct batch *out, int64_t time, double elapsed) {
    struct hands hands = clock_hands(time, 1);
    double seconds = 1 - elapsed;
    turn(out, HOUR_HAND, hands.hour, seconds, LINEAR);
    turn(out, MINUTE_HAND, hands.minute, seconds, LINEAR);
    turn(out, SECOND_HAND, hands.second, seconds, LINEAR);
    turn(out, PENDULUM, SWING_DEGREES * clock_pendulum_side(time + 1), seconds, SIGMOID); // Close to a sine.
}

void scene_show_zone(struct batch *out, int zone) {
    struct hands lead = clock_zone_lead(zone);
    turn(out, HOUR_PIVOT, lead.hour, 0.8, SIGMOID);
    turn(out, MINUTE_PIVOT, lead.minute, 0.8, SIGMOID);
}

static void label(struct batch *out, enum hud id, const char *text, double y, double size, struct color color) {
    batch_add(out, MESSAGE("hudText", "is[2ff[4f", INT(id), STRING(text), FLOAT(0.96), FLOAT(y), FLOAT(size),
                           RGB(color), FLOAT(1)));
}

void scene_show_caption(struct batch *out, struct caption caption, unsigned player_count) {
    char players[24];
    (void)snprintf(players, sizeof players, "%u watching", player_count);
    label(out, HUD_TIME, caption.time, 0.05, 0.07, IVORY);
    label(out, HUD_ZONE, caption.zone, 0.13, 0.04, BRASS);
    label(out, HUD_PLAYERS, players, 0.18, 0.03, CREAM);
}

void scene_turn_view(struct batch *out, int direction) {
    batch_add(out, MESSAGE("objectTurn", "i[3ffi", INT(CAMERA_BOOM), XYZ(0, -direction * VIEW_DEGREES, 0), FLOAT(0.8),
                           INT(SIGMOID)));
}
