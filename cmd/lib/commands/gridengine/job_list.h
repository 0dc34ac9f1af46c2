/* The jobs that Grid Engine's commands name: `7`, `7.4`, `7.1-9:2`, a job's name or a pattern for
 * names, as separate words or joined by commas. A job that has ended is not among them. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct named_job {
    const char *typed;
    uint64_t number; /* 0: nothing matches what was typed. */
    bool is_running;
    const char *tasks;     /* As typed, or NULL for the whole job. */
    Waka__Ranges *indices; /* The same as a set. */
};

/* Of struct named_job, from the operands and -t. A name is looked for among the jobs of `users`
 * (see job_list_narrow()), and with no operand all of those are meant. */
GArray *job_list_resolve(struct cli *cli, const struct arguments *arguments, const char *users,
                         GError **error);

/* Narrows a listing to `users` as far as the cluster can. That is a list of names and patterns as
 * -u takes it, or NULL for the caller. */
void job_list_narrow(struct cli *cli, const char *users, Waka__ListJobs *filter);

/* Whether `text` matches one of the shell patterns in a list with commas. NULL matches all. */
bool job_list_matches(const char *patterns, const char *text);

/* The value of -u, with `$user` replaced. */
const char *job_list_users(struct cli *cli, const struct arguments *arguments);
