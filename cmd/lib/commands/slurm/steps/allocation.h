/* A job that lasts while srun or salloc holds it, by a stream to its step server. So it ends when
 * its holder is killed: see cmd/waka-step/hold.h. */
#pragma once

#include "cmd/lib/commands/native/tasks/stream.h"
#include "cmd/lib/submit/submission.h"

struct held_job {
    uint64_t id;
    struct stream *stream; /* NULL once the job has been revoked. */
};

/* Submits the job, waits for it to start, and gives `cli` its variables. */
bool allocation_get(struct submission *submission, const struct arguments *arguments,
                    struct held_job *job, GError **error);

/* Gives `cli` a running job's variables, in place of those of any job that it is in. */
bool allocation_enter(struct cli *cli, uint64_t id, GError **error);

/* For when its stream is readable. Returns false if the job has been revoked. */
bool allocation_renew(struct cli *cli, struct held_job *job);

/* Ends the job. Returns false if it had ended already. */
bool allocation_release(struct cli *cli, struct held_job *job, int exit_status);
