/* A job that lasts while srun or salloc holds it. It is interactive, and its session is a shell on
 * its first node that waits to be told the job's exit status. So it ends when its holder is killed.
 */
#pragma once

#include "cmd/lib/commands/native/tasks/stream.h"
#include "cmd/lib/submit/submission.h"

struct held_job {
    uint64_t id;
    struct stream *session; /* NULL if the job is not interactive. */
};

/* Submits the job and waits for it to start. */
bool allocation_get(struct submission *submission, const struct arguments *arguments,
                    struct held_job *job, GError **error);

/* Gives `cli` the job's variables, in place of those of any job that it is in. */
bool allocation_enter(struct cli *cli, uint64_t id, GError **error);

/* Ends the job. Returns false if it had ended already. */
bool allocation_release(struct cli *cli, struct held_job *job, int exit_status);
