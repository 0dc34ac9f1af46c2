/* Choosing jobs to change, and sending the requests: what scancel and scontrol share. */
#pragma once

#include "cmd/lib/commands/native/jobs/control.h"
#include "cmd/lib/commands/slurm/queue/job_rows.h"

/* A job, a member, or the members that share a row. */
struct chosen_row {
    struct job_choice choice;
    enum slurm_state state;
    uint32_t holds;
    bool is_own;
};

/* Of struct chosen_row. Those that wait come first, from the newest, so that cancelling one starts
 * no other. Fails with NULL. */
GArray *changes_choose(struct cli *cli, const struct job_query *query, size_t *known,
                       GError **error);

/* Does it to each, a thousand at a time, and tells `refused` of every refusal. It fails only if the
 * cluster could not be asked. */
typedef void refusal_visitor(struct cli *cli, struct job_choice choice, const GError *refusal,
                             void *data);
bool changes_send(struct cli *cli, struct job_control control, const GArray *rows,
                  refusal_visitor *refused, void *data, GError **error);

/* The words that programs match, if Slurm has any for it, and then the cluster's own. */
const char *changes_refusal_text(struct arena *arena, const GError *refusal);
