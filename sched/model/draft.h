/* A log entry in the making.
 *
 * A put shows in the model at once, so each request sees those before it, and is noted so that it
 * can be taken back. Freeing the draft takes everything back: outside a draft the model holds only
 * committed state, and a leader that is deposed has nothing to undo. Records that a put replaces
 * stay readable until then, but a `struct job` goes when the job is deleted. */
#pragma once

#include "proto/arena.h"
#include "sched/model/events.h"
#include "sched/model/model.h"
#include "sched/text/moment.h"

/* Reads the tables that the model does not hold. `read` returns NULL for a missing row. */
struct blob_reader {
    GBytes *(*read)(void *data, struct key key);
    void *data;
    const Waka__Job *(*find_ended_job)(void *data, uint64_t id); /* May be NULL. */
};

/* A step takes about 50 ns. */
#define DRAFT_PLACING_STEPS INT64_C(1000000)

struct draft {
    struct model *model;
    struct moment moment;
    const char *actor;      /* Whose request is being evaluated; "" for the scheduler itself. */
    const char *admin_host; /* Where the actor is, once the request has needed an administrator. */
    void *prepared;         /* What that request's prepare stage made, for its rule; or NULL. */
    size_t size_bytes;      /* Of the rows so far, roughly. */

    /* What is left for choosing the nodes of standing reservations: see their standing.h. */
    int64_t placing_steps_left;

    /* For what admitting one job works out and the next can use again. */
    struct arena *arena;
    struct policy *admission_policy;

    GPtrArray *sister_reports;         /* See sched/lifecycle/sister_reports.h. */
    const struct run_samples *samples; /* What the leader has heard of running jobs; or NULL. */

    /* Private. */
    struct blob_reader blobs;
    GPtrArray *changes;
    unsigned changes_seen;
    GHashTable *latest;
    GPtrArray *events;
    GPtrArray *steps;
};

typedef struct draft Draft;

/* `archive` may be empty where no script or stored reply is wanted. */
struct draft *draft_new(struct model *model, struct moment moment, struct blob_reader blobs);
void draft_free(struct draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Puts a copy of `message`, whose strings must be UTF-8. */
void draft_put(struct draft *draft, struct key key, const void *message);
void draft_delete(struct draft *draft, struct key key);

/* For the tables that the model does not hold. A read returns a new reference, or NULL. */
void draft_put_bytes(struct draft *draft, struct key key, GBytes *value);
GBytes *draft_read_bytes(const struct draft *draft, struct key key);

/* From this replica's history: a message to unref, or NULL. Its status has the attempt and outcome,
 * and only an array has a spec. */
const Waka__Job *draft_find_ended_job(const struct draft *draft, uint64_t id);

/* `subject` is a node name, a reservation id or the like. */
void draft_event(struct draft *draft, enum event_kind kind, const char *subject, const char *format,
                 ...) G_GNUC_PRINTF(4, 5);
#define draft_job_event(draft, kind, job_id, ...)                                                  \
    draft_event(draft, kind, job_label(job_id).text, __VA_ARGS__)

/* The events so far, in order; NULL past the last. */
const Waka__Event *draft_event_at(const struct draft *draft, unsigned index);

/* Has history keep a copy. */
void draft_step(struct draft *draft, const Waka__StepRecord *step);

/* A point to go back to, so that a refused request leaves nothing behind. */
struct draft_mark {
    unsigned changes;
    unsigned events;
    unsigned steps;
};

struct draft_mark draft_mark(const struct draft *draft);
void draft_rewind(struct draft *draft, struct draft_mark mark);

/* One change to a job's status. Either side is NULL where the job does not exist. */
struct transition {
    uint64_t id;
    const Waka__JobStatus *before, *after;
};

/* Gives each such change once, in order. It is for jobs_settle() alone. */
bool draft_next_transition(struct draft *draft, struct transition *transition);

/* An entry that does nothing but what this draft did, packed. Each row appears once. */
GBytes *draft_pack(const struct draft *draft, uint64_t epoch, uint64_t follows);

/* For a simulation that has no log: calls `visit` with each row of the model's tables that the
 * draft changed, and its record now, or NULL. */
void draft_for_each_record(const struct draft *draft, record_visitor *visit, void *data);

/* Frees the draft but leaves its changes in the model, as if they had been committed. */
void draft_keep(struct draft *draft);

/* A draft this large should take on no more work: what is left goes into the next. */
static inline bool draft_is_full(const struct draft *draft)
{
    return draft->size_bytes >= 512 << 10;
}
