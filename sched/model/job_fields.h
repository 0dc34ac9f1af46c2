/* The table of a job's fields: one row for each thing that a user may say about a job.
 *
 * Whatever has to do something for every field walks this table: the check of a submission,
 * `alter`, hiding what is private, JSON, `waka submit --check` and `qstat -f`. So a new field of a
 * simple type needs a member of JobSpec and a row, and no other code but its use. What the leader
 * sets, such as the owner, has no row and cannot be altered. */
#pragma once

#include "sched/model/job_checks.h"

enum job_field_type {
    JOB_FIELD_TEXT,
    JOB_FIELD_COUNT,
    JOB_FIELD_DURATION,
    JOB_FIELD_TIME,
    JOB_FIELD_FLAG,
    JOB_FIELD_COMPOUND, /* A message or a list, which each view shows in its own way. */
};

enum job_field_change {
    JOB_FIELD_FIXED,
    JOB_FIELD_UNTIL_START,
    JOB_FIELD_UNTIL_END,
};

struct job_value {
    const char *text; /* Of a text. */
    int64_t number;   /* Of the other simple types. */
};

struct job_field {
    const char *name;  /* In JSON, and in an Alter's `fields`. */
    const char *label; /* In messages and in `--check`. */
    enum job_field_type type;
    size_t offset, size; /* In a JobSpec. A value that is computed has no size. */
    enum job_field_change change;

    uint64_t max;     /* Bytes of a text, or the largest duration or time. */
    job_check *check; /* In place of `max`. */
    /* For a value that is not shown as it is stored. */
    struct job_value (*get)(const Waka__JobSpec *spec);
    const char *attribute; /* Its name in `qstat -f`, if it is shown there as it is. */

    bool is_private;       /* Only the owner and administrators see it. */
    bool asks_for_nothing; /* A change to it needs no new admission by policy. */
    uint32_t format;       /* The first that stores it, if that is not 1. */
};

extern const struct job_field job_fields[];
#define for_each_job_field(field)                                                                  \
    for (const struct job_field *field = job_fields; field->name; field++)

/* NULL if there is none. */
const struct job_field *job_field_named(const char *name);

/* Of a field that is not compound. */
struct job_value job_field_value(const struct job_field *field, const Waka__JobSpec *spec);
void job_field_set_text(const struct job_field *field, Waka__JobSpec *spec, const char *text);

/* Whether the job has anything but the default there. */
bool job_field_is_set(const struct job_field *field, const Waka__JobSpec *spec);
bool job_field_differs(const struct job_field *field, const Waka__JobSpec *spec,
                       const Waka__JobSpec *other);
/* A shallow copy. With `from` NULL, it sets the default. */
void job_field_copy(const struct job_field *field, Waka__JobSpec *to, const Waka__JobSpec *from);

/* Whether `spec` may need anything that `old` was not admitted for. Less walltime does not. */
bool job_fields_ask_for_more(const Waka__JobSpec *spec, const Waka__JobSpec *old);

struct job_fit {
    size_t n_warnings;
    const char *warnings[3];
    const char *refused; /* NULL, or what the job cannot do without, which needs `format`. */
    uint32_t format;
};

/* Drops from a job what a cluster of that format cannot store, and the job can run without. The
 * leader does this; so does a client, since an older leader would drop it all in silence. */
struct job_fit job_fields_fit_format(struct arena *arena, Waka__JobSpec *spec, uint32_t format);

/* What of these needs format 2, or NULL. They may be NULL. */
const char *job_dependencies_beyond_format_1(const Waka__Dependencies *asked);

/* Checks all that needs no cluster, trusting nothing: any client may have built `submit`,
 * which has a spec. */
bool job_fields_validate(const Waka__Submit *submit, GError **error);
