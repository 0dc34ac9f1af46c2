/* From what Slurm knows of a waiting job to the words for sbatch. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct slurm_waiting_job {
    const char *id, *array_id; /* The same, unless it is a member with a record of its own. */
    const char *shown;         /* By `scontrol show job`. */
    char **environment;
    bool counts_memory; /* Slurm does, so a job with a memory of 0 has all of a node's. */
};

/* A value in `shown`: up to a blank, or to the end of its line. NULL if it has none. */
const char *shown_word(struct arena *arena, const struct slurm_waiting_job *job, const char *key);
const char *shown_line(struct arena *arena, const struct slurm_waiting_job *job, const char *key);

/* Adds all but its dependencies. They override the script's directives, which are read again. */
void slurm_add_job_options(struct arena *arena, const struct slurm_waiting_job *job,
                           GPtrArray *words);
