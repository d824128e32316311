#include "mesh.h"

#include <math.h>

enum { RING_SEGMENTS = 72, RING_BANDS = 4, RING_ROWS = RING_BANDS + 1 };
enum { MAX_VERTICES = RING_SEGMENTS * RING_ROWS, MAX_CORNERS = RING_SEGMENTS * RING_BANDS * 6 };

static const double RADIANS_PER_DEGREE = 3.14159265358979323846 / 180;

// To a tenth of a millimetre, which halves the size of a mesh in text.
static double tidy(double metres) {
    return round(metres * 1e4) / 1e4;
}

struct vector on_circle(double radius, double degrees, double z) {
    double angle = degrees * RADIANS_PER_DEGREE;
    return (struct vector){tidy(radius * sin(angle)), tidy(radius * cos(angle)), z};
}

static void add_mesh(struct batch *out, int id, const struct vector *vertices, int vertex_count, const int *corners,
                     int corner_count) {
    struct value values[3 + 3 * MAX_VERTICES + MAX_CORNERS];
    size_t count = 0;
    values[count++] = INT(id);
    values[count++] = COUNT(3 * (int64_t)vertex_count);
    for (int i = 0; i < vertex_count; i++) {
        values[count++] = FLOAT(vertices[i].x);
        values[count++] = FLOAT(vertices[i].y);
        values[count++] = FLOAT(vertices[i].z);
    }
    values[count++] = COUNT(corner_count);
    for (int i = 0; i < corner_count; i++) values[count++] = INT(corners[i]);
    batch_add(out, &(struct message){span_of("meshInline"), span_of("i[*f[*i"), values, count});
}

void mesh_ring(struct batch *out, int id, double radius, double thickness) {
    struct vector vertices[MAX_VERTICES];
    int corners[MAX_CORNERS];
    int corner_count = 0;
    for (int segment = 0; segment < RING_SEGMENTS; segment++) {
        for (int row = 0; row < RING_ROWS; row++) {
            struct vector profile = on_circle(thickness / 2, 180.0 * row / RING_BANDS - 90, 0);
            int here = segment * RING_ROWS + row;
            vertices[here] = on_circle(radius + profile.x, 360.0 * segment / RING_SEGMENTS, profile.y);
            if (row == RING_BANDS) break;

            int next = (here + RING_ROWS) % MAX_VERTICES;
            const int quad[] = {here, next, here + 1, next, next + 1, here + 1};
            for (size_t i = 0; i < COUNT_OF(quad); i++) corners[corner_count++] = quad[i];
        }
    }
    add_mesh(out, id, vertices, MAX_VERTICES, corners, corner_count);
}

void mesh_hand(struct batch *out, int id, double length, double width) {
    double widest = length / 5;
    struct vector tip = {0, length, 0};
    struct vector tail = {0, -widest, 0};
    struct vector left = {-width / 2, widest, 0};
    struct vector right = {width / 2, widest, 0};
    struct vector ridge = {0, widest, width / 4};
    // The facets share no vertices, so that their edges stay sharp.
    const struct vector facets[] = {ridge, tip, left, ridge, left, tail, ridge, tail, right, ridge, right, tip};
    add_mesh(out, id, facets, (int)COUNT_OF(facets), NULL, 0);
}
