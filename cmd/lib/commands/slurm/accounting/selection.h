/* Which jobs sacct shows, by its options. */
#pragma once

#include "cmd/lib/commands/slurm/accounting/records.h"

/* Both ends count. */
struct count_range {
    int64_t least, most;
};

/* A set that is NULL allows all. */
struct sacct_selection {
    struct record_query query;
    GHashTable *ids; /* By job: a list of the struct slurm_id that name it. */
    GHashTable *users, *groups, *accounts, *partitions, *qos, *names, *nodes, *clusters;
    struct count_range time_s, node_count, cpus, walltime_s;
    unsigned states;     /* 0: any. */
    bool is_for_present; /* Only what is in one of `states` now. */
    bool with_duplicates;
};

/* `moment` is for the dates that were typed. */
bool selection_read(struct cli *cli, const struct arguments *arguments, struct moment moment,
                    struct sacct_selection *selection, GError **error);

/* Drops the records that are not wanted, and members from those that have several. */
void selection_apply(struct cli *cli, const struct sacct_selection *selection, GPtrArray *records);

/* `step` is a step's label, or NULL for the job's own row. */
bool selection_has_row(const struct sacct_selection *selection, const struct sacct_record *record,
                       const char *step);
