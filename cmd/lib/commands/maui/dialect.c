/* Where Moab's msub differs from qsub. */
#include "cmd/lib/commands/maui/dialect.h"

#include <string.h>

#include "cmd/lib/commands/torque/dialect.h"

static const struct option_spec options[] = {
    {'K', NULL, NULL, "as --wait", TURNS_ON(waits)},
    {0, "xml", NULL, "print the id as XML", TURNS_ON(replies_in_xml)},
    {0, "stagein", "FILES", .lacking = "file staging"},
    {0, "stageout", "FILES", .lacking = "file staging"},
    {0, "workflowjobids", .lacking = "workflows of jobs"},
    {0},
};

static const char *const path_patterns[] = {"%I", "${PBS_ARRAYID}", "%J", "${JOB_ID}", NULL};

static bool path_is_complete(const char *path)
{
    return strstr(path, "PBS_ARRAYID") || strstr(path, "MOAB_JOBID");
}

static const char *reply(const struct submission *submission, uint64_t id)
{
    return arena_printf(submission->cli->arena,
                        submission->replies_in_xml ? "<Data><job JobID=\"%s\"/></Data>" : "%s",
                        job_label(id).text);
}

const struct dialect moab_dialect = {
    .name = "moab",
    .title = "Moab",
    .stored_as = DIALECT(MOAB),
    .prefix = "#MSUB",
    .options = options,
    .base = &torque_dialect,
    .late_options = LATE_OPTIONS_TAKEN,
    .keeps_command_line = true,
    .reads_profile = true,
    .output_is_private = true,
    .path_patterns = path_patterns,
    .path_is_complete = path_is_complete,
    .variables = &moab_variables,
    .command = "msub",
    .reply = reply,
    .other_commands = (const char *const[]){"mjobctl", "sethold", "releasehold", "showq", NULL},
};
