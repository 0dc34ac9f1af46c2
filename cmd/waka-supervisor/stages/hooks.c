/* The site's prologue and epilogue, which get the arguments that Torque gives them. */
#include <stdio.h>

#include "cmd/waka-supervisor/program.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

#define TEXT(name) field_text(run->spec, FIELD_##name)

/* As under Torque, status 1 refuses the job and any other has it tried again. */
static bool run_prologue(const struct run_context *run, struct owner_ids owner,
                         struct result *result)
{
    const char *words[] = {TEXT(PROLOGUE), TEXT(JOB_ID),   TEXT(USER),
                           TEXT(GROUP),    TEXT(JOB_NAME), TEXT(RESOURCES),
                           TEXT(QUEUE),    TEXT(ACCOUNT),  NULL};
    int status = *words[0] ? program_run(words) : 0;
    return !status || result_fail(result, status == 1 ? RUN_NOT_STARTED : RUN_RETRY_START,
                                  "the prologue ended with status %d", status);
}

static void run_epilogue(const struct run_context *run, struct result *result)
{
    unsigned long cpu_s = result->cpu_ms / 1000, wall_s = result->wall_ms / 1000;
    char used[128], exit_status[16];
    snprintf(used, sizeof used, "cput=%02lu:%02lu:%02lu,mem=%lukb,walltime=%02lu:%02lu:%02lu",
             cpu_s / 3600, cpu_s / 60 % 60, cpu_s % 60, (unsigned long)result->memory_peak_kb,
             wall_s / 3600, wall_s / 60 % 60, wall_s % 60);
    snprintf(exit_status, sizeof exit_status, "%d", result->exit_status);
    const char *words[] = {TEXT(EPILOGUE), TEXT(JOB_ID),  TEXT(USER),      TEXT(GROUP),
                           TEXT(JOB_NAME), "0",           TEXT(RESOURCES), used,
                           TEXT(QUEUE),    TEXT(ACCOUNT), exit_status,     NULL};
    int status = *words[0] ? program_run(words) : 0;
    if (status && !*result->note)
        result_set(result, result->exit_status, "the epilogue ended with status %d", status);
}

const struct stage hooks_stage = {.prepare = run_prologue, .finish = run_epilogue};
