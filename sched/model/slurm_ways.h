/* Where a job of sbatch, salloc or srun is treated as Slurm's users expect. */
#pragma once

#include "sched/model/job.h"

static inline bool job_is_slurms(const Waka__JobSpec *spec)
{
    return spec->launch && spec->launch->dialect == DIALECT(SLURM);
}

/* Whether PREEMPTPOLICY REQUEUE passes it over. One of Slurm's that cannot be rerun is ended. */
static inline bool job_withstands_requeue(const Waka__JobSpec *spec)
{
    return spec->not_rerunnable && !job_is_slurms(spec);
}
