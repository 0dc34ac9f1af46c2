#include "cmd/waka-supervisor/stages.h"

#include <stdio.h>
#include <string.h>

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

/* To be freed. NULL if there are none. */
static char *read_new_processors(const struct run_context *run)
{
    char name[NAME_MAX], *list = NULL;
    snprintf(name, sizeof name, "%s" PROCESSORS_SUFFIX, run->name);
    FILE *file = fopen(name, "re");
    if (!file)
        return NULL;
    bool is_read = fscanf(file, "%m[0-9,]", &list) == 1;
    fclose(file);
    return is_read ? list : NULL;
}

void stages_move(const struct run_context *run)
{
    static char *last_read;
    char *processors = read_new_processors(run);
    if (!processors || strcmp(processors, field_text(run->spec, FIELD_PROCESSORS)) == 0) {
        free(processors);
        return;
    }
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->before_move)
            (*stage)->before_move(run);
    run->spec->fields[FIELD_PROCESSORS] = (struct value){processors, strlen(processors)};
    free(last_read);
    last_read = processors;
    for (const struct stage *const *stage = stages; *stage; stage++)
        if ((*stage)->move)
            (*stage)->move(run);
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
