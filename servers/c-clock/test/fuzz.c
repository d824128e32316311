// Mutates the standard's vectors at random, and checks what must hold for any input. Best run under the sanitizers.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "json.h"
#include "src/room.h"
#include "support.h"
#include "wire/number.h"

static uint64_t seed;
static struct buffer corpus[1024];
static size_t corpus_size;

static struct buffer *new_sample(void) {
    CHECK(corpus_size < COUNT_OF(corpus));
    return &corpus[corpus_size++];
}

static void load_samples(const char *spec, const char *file) {
    struct json *vectors = json_load(spec, file);
    for (const struct json *vector = vectors->first; vector; vector = vector->next) {
        if (json_find(vector, "frame")) {
            buffer_add(new_sample(), json_text(vector, "text"));
            struct buffer *binary = new_sample();
            buffer_add_string(binary, BINARY_PREAMBLE);
            add_hex(binary, json_text(vector, "frame"));
        } else {
            json_add_input(new_sample(), vector);
        }
    }
    json_free(vectors);
}

static struct span random_sample(void) {
    return buffer_span(&corpus[random_below(&seed, corpus_size)]);
}

// Replaces up to two bytes with something else. Mostly that is as long, so that a frame still has its length.
static void mutate(struct buffer *input) {
    static const char *const TOKENS[] = {
        "\n", "\r", " ", "\"", "\\", "\\ud83d", "=", "[*", "[65535", "-", ".", "e308", "4294967295", "\xEF\xBB\xBF",
        "\x80", "\xFF\xFF\xFF\xFF\x0F", "\xF4\x90", "hello", "ping", "error",
    };
    struct span rest = buffer_span(input);
    struct buffer mutant = {0};
    buffer_add(&mutant, span_take(&rest, random_below(&seed, rest.size + 1)));
    size_t dropped = random_below(&seed, (rest.size < 2 ? rest.size : 2) + 1);
    struct span old = span_take(&rest, dropped);
    struct span other = random_sample();
    switch (random_below(&seed, 8)) {
    case 0: break;
    case 1: rest.size = 0; break;
    case 2: buffer_add_string(&mutant, TOKENS[random_below(&seed, COUNT_OF(TOKENS))]); break;
    case 3:
        span_take(&other, random_below(&seed, other.size));
        buffer_add(&mutant, other);
        break;
    default:
        for (size_t i = 0; i < old.size; i++) {
            buffer_add_byte(&mutant, (unsigned char)old.data[i] ^ 1U << random_below(&seed, 8));
        }
    }
    buffer_add(&mutant, rest);
    buffer_free(input);
    *input = mutant;
}

// Writes down everything that a reader makes of the input, and returns how many faults were among it.
static size_t transcribe(struct span input, bool in_pieces, struct batch *transcript) {
    size_t faults = 0;
    struct reader reader = {0};
    buffer_add_string(&transcript->binary, BINARY_PREAMBLE);
    while (!reader.ended) {
        size_t size = in_pieces ? 1 + random_below(&seed, 8) : input.size;
        reader_feed(&reader, span_take(&input, size < input.size ? size : input.size));
        // With no spare capacity, AddressSanitizer sees a read past the input.
        if (reader.input.size > 0) {
            reader.input.data = reallocate(reader.input.data, reader.input.size);
            reader.input.capacity = reader.input.size;
        }
        for (struct reading reading; reader_next(&reader, &reading); reading_free(&reading)) {
            if (reading.fault) {
                batch_add(transcript, MESSAGE("error", "ss", STRING(reading.fault), STRING(reading.explanation)));
                faults++;
            } else {
                batch_add(transcript, &reading.message);
            }
        }
    }
    reader_free(&reader);
    return faults;
}

static void check_transcript(struct span input, bool in_pieces, const struct batch *expected) {
    struct batch actual = {0};
    transcribe(input, in_pieces, &actual);
    CHECK(span_equals(buffer_span(&actual.text), buffer_span(&expected->text)));
    CHECK(span_equals(buffer_span(&actual.binary), buffer_span(&expected->binary)));
    batch_free(&actual);
}

static void check_readers(struct span input) {
    struct batch whole = {0};
    transcribe(input, false, &whole);
    check_transcript(input, true, &whole);                      // TEXT-4, BIN-9
    check_transcript(buffer_span(&whole.text), false, &whole);  // MSG-4
    check_transcript(buffer_span(&whole.binary), false, &whole);
    batch_free(&whole);
}

// MSG-1: whatever comes in, what goes out is well formed.
static void check_replies(struct room *room, struct span input) {
    struct player *player = room_add_player(room);
    session_receive(&player->session, input);
    session_receive(&player->session, span_of(""));
    struct buffer replies = {0};
    for (struct span output; (output = session_output(&player->session)).size > 0;) {
        buffer_add(&replies, output);
        session_wrote(&player->session, output.size);
    }
    struct batch transcript = {0};
    CHECK(transcribe(buffer_span(&replies), false, &transcript) == 0);
    batch_free(&transcript);
    buffer_free(&replies);
    room_remove_player(player);
}

int main(int argc, char **argv) {
    int64_t rounds;
    int64_t first_seed;
    if (argc != 4 || !integer_parse(span_of(argv[2]), 0, INT64_MAX, &rounds) ||
        !integer_parse(span_of(argv[3]), 0, INT64_MAX, &first_seed)) {
        (void)fputs("usage: fuzz SPEC_FOLDER ROUNDS SEED\n", stderr);
        return EXIT_FAILURE;
    }
    seed = (uint64_t)first_seed;
    load_samples(argv[1], "vectors/text.json");
    load_samples(argv[1], "vectors/binary.json");
    load_samples(argv[1], "vectors/messages.json");

    struct room room = {0}; // With no scene, which would take most of the time.
    for (int64_t round = 1; round <= rounds; round++) {
        char name[32];
        (void)snprintf(name, sizeof name, "round %" PRId64, round);
        name_case(span_of(name));
        struct buffer input = {0};
        buffer_add(&input, random_sample());
        for (size_t count = 1 + random_below(&seed, 3); count > 0; count--) mutate(&input);
        check_readers(buffer_span(&input));
        check_replies(&room, buffer_span(&input));
        buffer_free(&input);
    }
    while (corpus_size > 0) buffer_free(&corpus[--corpus_size]);
    return 0;
}
