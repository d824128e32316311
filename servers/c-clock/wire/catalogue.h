// The core messages: their codes, signatures and senders.
#ifndef CATALOGUE_H
#define CATALOGUE_H

#include "message.h"

enum sender { BY_CLIENT, BY_SERVER, BY_BOTH };

struct kind {
    const char *name;
    const char *signature; // NULL for any.
    uint32_t code;         // 0 for none.
    enum sender sender;
    unsigned required; // How many leading items a sender has to give.
};

// Both give NULL for a message outside the catalogue.
const struct kind *kind_by_name(struct span name);
const struct kind *kind_by_code(uint32_t code);

// Compares a signature, which must be valid, with the expected one, item by item (CONN-14).
bool kind_accepts(const struct kind *kind, struct span signature);

#endif
