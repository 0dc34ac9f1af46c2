/* The jobs that a command has chosen, as the rows in which Slurm lists them. An array has no row of
 * its own. Its members have, and those that wait alike may share one. */
#pragma once

#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/states.h"

/* The lists end with NULL. One that is NULL itself does not restrict. */
struct job_query {
    GArray *ids; /* Of struct slurm_id. NULL: all. */
    unsigned states;
    char **users, **partitions, **names, **hosts, **accounts, **qos, **reservations, **licences;

    bool each_member; /* None shares a row. */
    bool with_records;
    bool with_history; /* A job that is named is found there once it has left the queue. */
};

struct queue_row {
    const Waka__JobOverview *overview; /* Of a shared row: its first member's. */
    const Waka__Job *job;              /* Likewise. It may be NULL without `with_records`. */
    enum slurm_state state;
    bool is_unmade; /* It is a member that is not a job yet. */

    const Waka__ArraySpec *array; /* Of a shared row, and of a member that is not made. */
    const Waka__Ranges *places;   /* Only of a shared row. */
};

/* The row, and what the visitor gets from its own `cli`, may last only for that call. */
typedef void job_row_visitor(struct cli *cli, const struct queue_row *row, void *data);

/* Sets `known` to how many jobs and arrays were found, whether or not they had a row. */
bool job_rows_visit(struct cli *cli, const struct job_query *query, job_row_visitor *visit,
                    void *data, size_t *known, GError **error);

/* Fills in the query's lists from the options that have their names: `user`, `me`, `partition`,
 * `name`, `nodelist`, `account`, `qos`, `reservation` and `licenses`. */
bool job_query_read(struct cli *cli, const struct arguments *arguments, struct job_query *query,
                    GError **error);

/* Complains of each of its users that this host does not know. That is worth asking only if no job
 * was found. */
bool job_query_knows_users(struct cli *cli, const struct job_query *query);

/* Whether it has any of those lists. */
bool job_query_has_lists(const struct job_query *query);
