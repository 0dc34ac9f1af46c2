/* The jobs that have not ended, on a map with their allocations, and all that is worked out about
 * them. A job table borrows its model, and lasts as long as a map does. */
#pragma once

#include "sched/place/sched_job.h"

struct job_table {
    struct resource_map *map;
    struct reservation_index *reservations;
    struct shapes *shapes;
    struct memo *confined_shapes; /* For sched/pass/own_nodes.c. */
    struct policy *policy;
    GPtrArray *queue;     /* By submission time, then id; exact only after job_table_tidy(). */
    GPtrArray *suspended; /* Likewise. */
    unsigned pass_count;
    uint64_t fingerprint; /* Of the rules that it was made under. */
    const char *zone_name;

    /* Private. */
    GHashTable *by_id;
    bool by_user, disordered, suspended_disordered, outgrown;
    bool has_start_failures; /* Some queued job may have. */
};

typedef struct job_table JobTable;

/* With the running and suspended jobs. The queued ones come through job_table_follow(). */
struct job_table *job_table_new(const struct model *model, struct moment moment);
void job_table_free(struct job_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobTable, job_table_free)

/* Brings one job up to date with the model. The map must have nothing tentative. */
void job_table_follow(struct job_table *table, uint64_t id);
void job_table_tidy(struct job_table *table);

/* Whether it must be made anew: it holds too much for jobs that are gone, or was made on an
 * assumption that a new job has broken. */
bool job_table_is_outgrown(const struct job_table *table);

/* NULL if the job has ended. */
struct sched_job *job_table_find(const struct job_table *table, uint64_t id);

/* Gives each queued job a shape without the nodes that it has failed to start on. The table must
 * be tidy. */
void job_table_avoid_failed_nodes(struct job_table *table);
