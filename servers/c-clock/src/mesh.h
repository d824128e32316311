// Meshes that the built-in shapes cannot make. Both face +z.
#ifndef MESH_H
#define MESH_H

#include "wire/writer.h"

// A round moulding about the origin: the front half of a torus.
void mesh_ring(struct batch *out, int id, double radius, double thickness);
// A faceted, pointed hand that turns about the origin and points along +y.
void mesh_hand(struct batch *out, int id, double length, double width);

struct vector {
    double x, y, z;
};

// The point at that distance from the origin, so many degrees clockwise from +y.
struct vector on_circle(double radius, double degrees, double z);

#endif
