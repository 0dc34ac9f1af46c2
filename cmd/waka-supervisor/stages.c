#include "cmd/waka-supervisor/stages.h"

/* The prologue comes after the files, which it may read, and before ssh sessions are let in. */
static const struct stage *const stages[] = {
    &tmpdir_stage, &cgroup_stage, &oom_stage,        &affinity_stage, &private_folders_stage,
    &files_stage,  &hooks_stage,  &ssh_record_stage, &limits_stage,   NULL};

bool stages_make(struct run_context *run, struct result *result)
{
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->make && !(*stage)->make(run, result))
            return false;
    return true;
}

bool stages_prepare(const struct run_context *run, struct owner_ids owner, struct result *result)
{
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->prepare && !(*stage)->prepare(run, owner, result))
            return false;
    return true;
}

bool stages_enter(const struct run_context *run, struct result *result)
{
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->enter && !(*stage)->enter(run, result))
            return false;
    return true;
}

void stages_finish(const struct run_context *run, struct result *result)
{
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->finish)
            (*stage)->finish(run, result);
}

void stages_remove(const struct run_context *run)
{
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->remove)
            (*stage)->remove(run);
}
