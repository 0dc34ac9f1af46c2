/* Which jobs a command means. Whatever returns a pointer fails with NULL. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* `texts` ends with NULL. */
uint64_t *select_parse_ids(struct cli *cli, const char *const *texts, size_t *count,
                           GError **error);
/* The user's jobs that have not ended. */
uint64_t *select_own_ids(struct cli *cli, size_t *count, GError **error);
void select_report_unknown(struct cli *cli, uint64_t id);
const Waka__Job *select_fetch_job(struct cli *cli, uint64_t id, GError **error);
/* The listed jobs by a pointer to an id, which for a member may be its plain one. To unref. */
GHashTable *select_index_jobs(const GPtrArray *jobs);
/* Lists an array as one job. */
Waka__ListJobs select_whole_jobs_filter(void);

struct job_choice {
    uint64_t id;
    Waka__Ranges *indices; /* NULL: the whole job. */
    bool is_implied;       /* Not named, so no fault of the user's if it has just ended. */
};

/* Of struct job_choice: what the operands and -t choose. */
GArray *select_jobs(struct cli *cli, const struct arguments *arguments, bool by_expression,
                    GError **error);
/* The same choices, with each array or range replaced by its members that have started. */
GArray *select_started_members(struct cli *cli, const GArray *choices, GError **error);
/* A refusal that is about one job is reported, and the others are still tried. */
bool select_carry_on_after(struct cli *cli, struct job_choice choice, const GError *cause,
                           GError **error);
