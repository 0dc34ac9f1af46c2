/* The interface between replication and the state machine that it drives: the callbacks that apply
 * entries and make snapshots, and the types that both sides use. cmd/wakad/fsm.c implements it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A new member takes each of these in turn. */
enum replication_role {
    REPLICATION_ABSENT,
    /* A member in name only. */
    REPLICATION_LISTED,
    /* It is sent the log, and counts for no majority. */
    REPLICATION_LEARNER,
    REPLICATION_VOTER,
};

struct replication_member {
    uint64_t id;
    const char *address;
    /* Reported by a leader only: the last index that the member is known to have stored. */
    uint64_t stored_index;
    enum replication_role role;
};

struct replication_status {
    uint64_t term;
    /* 0 if none is known. It names this replica a moment before `leading` is set. */
    uint64_t leader_id;
    /* This replica leads, and its term's barrier has committed: it has applied every command of
     * every earlier leader. */
    bool leading;
};

enum replication_result {
    /* Committed, and applied here. */
    REPLICATION_OK,
    /* Certainly without effect: this replica does not lead in the term in which it was asked. */
    REPLICATION_REFUSED,
    /* The lead was lost on the way. The command may yet commit. */
    REPLICATION_UNKNOWN,
};

/* Called exactly once for each request, unless NULL; `index` is the entry's if the result is OK.
 * Requests that fail because the lead was lost are answered before `changed` reports that. */
typedef void replication_done(void *data, enum replication_result result, uint64_t index);

/* A callback that cannot do its work must end the process. */
struct replication_machine {
    void *data;
    /* A committed command, on every replica, in order. Indexes have gaps. After a start or a
     * restore it may repeat commands that a persistent machine already holds. */
    void (*apply)(void *data, uint64_t index, const void *command, size_t size);
    /* An image from `snapshot_finish`, perhaps another replica's. At a start it may be older than
     * what a persistent machine holds. */
    void (*restore)(void *data, const void *image, size_t size);
    /* Captures the state as of the last `apply`, quickly. NULL puts the snapshot off. */
    void *(*snapshot_begin)(void *data);
    /* Serialises and frees a capture, on another thread. */
    GBytes *(*snapshot_finish)(void *capture);
    /* The status differs from the last one reported, or from all zeros. */
    void (*changed)(void *data, struct replication_status status);
};
