/* What became of each job in a simulation. It outlasts the cluster's own records. */
#pragma once

#include "sched/model/model.h"

struct story {
    uint64_t id;
    char *name;
    int64_t runs_s;  /* How long its script takes; -1 for its walltime. */
    GArray *starts;  /* Of int64_t: each time that it started or resumed. */
    char **hosts;    /* Of its first run; NULL before that. */
    int64_t ended_s; /* 0 until it has ended for good. */
};

struct journal {
    GPtrArray *stories; /* In the order in which the jobs appeared. */
    GHashTable *story_of_id;
    unsigned preemptions;
    int64_t runs_s; /* For the jobs that are submitted next. */
};

typedef struct journal Journal;

struct journal *journal_new(void);
void journal_free(struct journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* Each record of an entry, before the model takes it. */
void journal_see(struct journal *journal, const struct model *model, struct key key,
                 const void *record, int64_t now_s);

/* NULL for a job that was never seen. */
static inline struct story *journal_story(const struct journal *journal, uint64_t id)
{
    return g_hash_table_lookup(journal->story_of_id, &id);
}
