#include "catalogue.h"

static const struct kind KINDS[] = {
    {"hello", "s[*s", 1, BY_CLIENT, 0},
    {"olleh", "s[*s", 2, BY_BOTH, 0},
    {"bye", "s", 3, BY_BOTH, 0},
    {"error", "ss", 4, BY_BOTH, 2},
    {"chatMSG", "si", 5, BY_BOTH, 2},
    {"controlDef", "ssiiii", 6, BY_SERVER, 6},
    {"control", "ii", 7, BY_CLIENT, 2},
    {"object", "ii[3f", 8, BY_SERVER, 3},
    {"objectDef", "si", 9, BY_SERVER, 2},
    {"meshVRML", "si", 10, BY_SERVER, 2},
    {"meshAC3D", "si", 11, BY_SERVER, 2},
    {"textureSet", "si", 12, BY_SERVER, 2},
    {"primary", "s", 13, BY_SERVER, 1},
    {"contact", "s", 14, BY_SERVER, 1},
    {"loadScript", "s", 15, BY_SERVER, 1},
    {"objectMove", "ii[3ffi", 16, BY_SERVER, 4},
    {"objectLaunch", "ii[3f[3f[3ff", 17, BY_SERVER, 6},
    {"objectRotation", "i[3f", 18, BY_SERVER, 2},
    {"objectTurn", "i[3ffi", 19, BY_SERVER, 3},
    {"objectScale", "i[3ffi", 20, BY_SERVER, 2},
    {"objectColor", "i[4ffi", 21, BY_SERVER, 2},
    {"objectMaterial", "iif", 22, BY_SERVER, 2},
    {"objectParent", "ii", 23, BY_SERVER, 2},
    {"objectRemove", "i", 24, BY_SERVER, 1},
    {"meshShape", "is[3f", 25, BY_SERVER, 2},
    {"meshText", "isff", 26, BY_SERVER, 2},
    {"meshInline", "i[*f[*i[*f[*f", 27, BY_SERVER, 2},
    {"load3DS", "s", 28, BY_SERVER, 1},
    {"meshRemove", "i", 29, BY_SERVER, 1},
    {"textureRemove", "i", 30, BY_SERVER, 1},
    {"camera", "[3f[3fffi", 31, BY_SERVER, 1},
    {"cameraParent", "i", 32, BY_SERVER, 1},
    {"light", "is[3ff[3ff", 33, BY_SERVER, 3},
    {"lightRemove", "i", 34, BY_SERVER, 1},
    {"fog", "[3fff", 35, BY_SERVER, 3},
    {"sky", "[3f", 36, BY_SERVER, 1},
    {"hudText", "is[2ff[4f", 37, BY_SERVER, 2},
    {"hudBox", "i[2f[2f[4f", 38, BY_SERVER, 4},
    {"hudRemove", "i", 39, BY_SERVER, 1},
    {"soundDef", "is", 40, BY_SERVER, 2},
    {"soundTone", "isfff", 41, BY_SERVER, 5},
    {"soundPlay", "if", 42, BY_SERVER, 1},
    {"soundAt", "i[3ff", 43, BY_SERVER, 2},
    {"soundRemove", "i", 44, BY_SERVER, 1},
    {"controlRemove", "i", 45, BY_SERVER, 1},
    {"channelJoin", "is", 46, BY_SERVER, 1},
    {"channelLeave", "i", 47, BY_SERVER, 1},
    {"tclcmd", "s", 48, BY_SERVER, 1},
    {"loadJar", "s", 49, BY_SERVER, 1},
    {"stateReset", "", 50, BY_SERVER, 0},
    {"stateNew", "[*is", 51, BY_SERVER, 2},
    {"stateFields", "[*i[*ss[*i[*f[*d[*s", 52, BY_SERVER, 3},
    {"stateSteps", "[*i[*sd[*i", 53, BY_SERVER, 4},
    {"stateEntries", "is[*i[*f[*d[*s", 54, BY_SERVER, 2},
    {"stateDelete", "is[*i[*f[*d[*s", 55, BY_SERVER, 2},
    {"stateSplice", "iiis[*i[*f[*d[*s", 56, BY_SERVER, 4},
    {"stateDrop", "[*i", 57, BY_SERVER, 1},
    {"stateSum", "iii", 58, BY_SERVER, 3},
    {"stateEnd", "d", 59, BY_SERVER, 1},
    {"stateResend", "", 60, BY_CLIENT, 0},
    {"resumeAck", "i", 61, BY_BOTH, 1},
    {"timeAsk", "d", 62, BY_CLIENT, 1},
    {"timeNow", "dd", 63, BY_SERVER, 2},
    {"objectTrack", "ii[3iii", 64, BY_SERVER, 5},
    {"walkBody", "ii[3ffffffff", 65, BY_SERVER, 2},
    {"walkAt", "i[3f[3fi", 66, BY_SERVER, 2},
    {"walkFace", "ff", 67, BY_SERVER, 1},
    {"walkRemove", "", 68, BY_SERVER, 0},
    {"walkStep", "iiiiiffi", 69, BY_CLIENT, 8},
    {"ping", NULL, 0, BY_BOTH, 0},
    {"pong", NULL, 0, BY_BOTH, 0},
};

const struct kind *kind_by_name(struct span name) {
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (span_is(name, KINDS[i].name)) return &KINDS[i];
    }
    return NULL;
}

const struct kind *kind_by_code(uint32_t code) {
    for (size_t i = 0; code != 0 && i < COUNT_OF(KINDS); i++) {
        if (KINDS[i].code == code) return &KINDS[i];
    }
    return NULL;
}

// An item has one spelling and none is the start of another, so comparing the text compares the items.
bool kind_accepts(const struct kind *kind, struct span signature) {
    if (!kind->signature) return true;
    struct span expected = span_of(kind->signature);
    if (span_starts_with(signature, expected)) return true;
    if (!span_starts_with(expected, signature)) return false;

    unsigned given = 0;
    struct item item;
    while (signature_take(&signature, &item)) given++;
    return given >= kind->required;
}
