#include "session.h"

#include <stdio.h>

#include "catalogue.h"

static bool is_binary(const struct session *session) {
    return session->reader.encoding == ENCODING_BINARY;
}

static void enqueue(struct session *session, const struct message *message) {
    if (is_binary(session)) {
        // Exactly one message is sent while greeting: `olleh` or an error (CONN-5).
        if (session->state == SESSION_GREETING) buffer_add_string(&session->sending, BINARY_PREAMBLE);
        binary_write(&session->waiting, message);
    } else {
        text_write(&session->waiting, message);
    }
}

static void close_with(struct session *session, const struct message *last) {
    if (session->state == SESSION_CLOSED) return;
    enqueue(session, last);
    session->state = SESSION_CLOSED;
}

void session_fail(struct session *session, const char *code, const char *explanation) {
    close_with(session, MESSAGE("error", "ss", STRING(code), STRING(explanation)));
}

void session_dismiss(struct session *session, const char *reason) {
    if (session->state == SESSION_GREETING) {
        // A server may refuse a client before that has sent anything (CONN-1).
        session_fail(session, "refused", reason);
    } else {
        close_with(session, MESSAGE("bye", "s", STRING(reason)));
    }
}

void session_admit(struct session *session, const struct message *olleh) {
    enqueue(session, olleh);
    session->state = SESSION_OPEN;
}

// A reader that is too slow loses its whole queue, and gets the error too-slow (CONN-38).
static void enforce_queue_limit(struct session *session) {
    if (session->waiting.size <= MAX_WAITING_SIZE) return;
    buffer_free(&session->waiting);
    session_fail(session, "too-slow", "you are too far behind in reading");
}

void session_send(struct session *session, const struct message *message) {
    if (session->state != SESSION_OPEN) return;
    enqueue(session, message);
    enforce_queue_limit(session);
}

void session_send_batch(struct session *session, const struct batch *batch) {
    if (session->state != SESSION_OPEN) return;
    buffer_add(&session->waiting, buffer_span(is_binary(session) ? &batch->binary : &batch->text));
    enforce_queue_limit(session);
}

void session_send_error(struct session *session, const char *code, const char *explanation) {
    session_send(session, MESSAGE("error", "ss", STRING(code), STRING(explanation)));
}

static bool is_greeting(const struct message *message) {
    return span_is(message->name, "hello") || span_is(message->name, "olleh");
}

// The greeting's values are its name, the count of its options, and those. Any of them can be missing.
static bool asks_to_gather(const struct message *greeting) {
    size_t option_count = greeting->value_count > 1 ? (size_t)greeting->values[1].integer : 0;
    for (size_t i = 0; i < option_count; i++) {
        if (span_starts_with(greeting->values[2 + i].bytes, span_of("gather="))) return true;
    }
    return false;
}

// A faulty greeting gets its error, and then the connection closes (CONN-3).
static void handle_greeting(struct session *session, const struct reading *reading) {
    const struct message *greeting = &reading->message;
    if (reading->fault) {
        session_fail(session, reading->fault, reading->explanation);
    } else if (!kind_accepts(kind_by_name(greeting->name), greeting->signature)) {
        session_fail(session, "wrong-signature", "a greeting has the signature s[*s");
    } else if (asks_to_gather(greeting)) {
        // A server that is not configured for a gathered link refuses it (ROUTE-15).
        session_fail(session, "refused", "this server takes no gathered links");
    } else {
        session->handlers->greet(session->context, greeting->value_count > 0 ? greeting->values[0].bytes : span_of(""));
    }
}

static void handle_message(struct session *session, const struct message *message) {
    const struct kind *kind = kind_by_name(message->name);
    // A message with an unknown name is ignored (CONN-12).
    if (!kind) return;

    char explanation[96];
    if (is_greeting(message)) {
        // A second greeting is not allowed (CONN-13).
        session_send_error(session, "not-allowed", "you have already been greeted");
    } else if (kind->sender == BY_SERVER) {
        (void)snprintf(explanation, sizeof explanation, "only a server sends %s", kind->name);
        session_send_error(session, "not-allowed", explanation);
    } else if (!kind_accepts(kind, message->signature)) {
        (void)snprintf(explanation, sizeof explanation, "%s has the signature %s", kind->name, kind->signature);
        session_send_error(session, "wrong-signature", explanation);
    } else if (span_is(message->name, "ping")) {
        // A pong repeats the values of its ping (CONN-20).
        struct message pong = *message;
        pong.name = span_of("pong");
        session_send(session, &pong);
    } else if (span_is(message->name, "bye")) {
        // After a bye, no later message is handled (CONN-24).
        session->state = SESSION_CLOSED;
    } else if (!span_is(message->name, "pong")) {
        session->handlers->handle(session->context, message);
    }
}

static void handle_reading(struct session *session, const struct reading *reading) {
    if (reading->fatal) {
        session_fail(session, reading->fault, reading->explanation);
        return;
    }
    if (session->state == SESSION_GREETING) {
        if (is_greeting(&reading->message)) {
            handle_greeting(session, reading);
            return;
        }
        // Any other first message implies an empty hello (CONN-4).
        session->handlers->greet(session->context, span_of(""));
    }
    // An error is never answered (CONN-18).
    if (session->state != SESSION_OPEN || span_is(reading->message.name, "error")) return;
    if (reading->fault) {
        // A faulty message gets exactly one error (CONN-15).
        session_send_error(session, reading->fault, reading->explanation);
    } else {
        handle_message(session, &reading->message);
    }
}

void session_receive(struct session *session, struct span bytes) {
    if (session->state == SESSION_CLOSED) return;
    reader_feed(&session->reader, bytes);
    struct reading reading;
    while (session->state != SESSION_CLOSED && reader_next(&session->reader, &reading)) {
        handle_reading(session, &reading);
        reading_free(&reading);
    }
    // When the client stops sending, it gets its replies and then the server closes (CONN-25).
    if (bytes.size == 0) session->state = SESSION_CLOSED;
}

struct span session_output(struct session *session) {
    if (session->sent == session->sending.size) {
        buffer_free(&session->sending);
        session->sending = session->waiting;
        session->waiting = (struct buffer){0};
        session->sent = 0;
    }
    struct span unsent = buffer_span(&session->sending);
    span_take(&unsent, session->sent);
    return unsent;
}

void session_wrote(struct session *session, size_t size) {
    session->sent += size;
}

void session_free(struct session *session) {
    reader_free(&session->reader);
    buffer_free(&session->waiting);
    buffer_free(&session->sending);
}
