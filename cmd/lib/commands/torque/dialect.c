/* What makes a job Torque's: its defaults, the reply to qsub, and the exit codes. */
#include "cmd/lib/commands/torque/dialect.h"

#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/submit.h"
#include "sched/text/units.h"

/* Tools look for these words. Torque exits with its error number, modulo 256. */
const struct exit_code torque_exit_codes[] = {
    {WAKA__STATUS__STATUS_NOT_FOUND, 15001 % 256, "Unknown Job Id"},
    {WAKA__STATUS__STATUS_DENIED, 15007 % 256, "Unauthorized Request"},
    {WAKA__STATUS__STATUS_WRONG_STATE, 15018 % 256, "Request invalid for state of job"},
    {WAKA__STATUS__STATUS_UNKNOWN_CLASS, 15020 % 256, "Unknown queue"},
    {WAKA__STATUS__STATUS_QUEUE_FULL, 15076 % 256, "Maximum number of jobs already in queue"},
    {0},
};

static const struct keyword_table keywords[] = {
    {"Within `nodes` and `select`", torque_chunk_keys},
    {"Attributes, in `-W`", torque_attributes},
    {0},
};

static bool finish(struct submission *submission, GError **error)
{
    return torque_finish_queue(submission, error) && torque_finish_resources(submission, error);
}

static const char *request_text(struct arena *arena, struct request_size size, bool with_procs)
{
    g_autofree char *walltime = duration_format_hours(size.walltime_s);
    g_autofree char *memory = size_format(size.memory_mb);
    g_autoptr(GString) list = g_string_new(NULL);
    if (with_procs)
        g_string_append_printf(list, ",nodes=1:ppn=%" PRIu64, size.procs);
    if (with_procs && size.gpus)
        g_string_append_printf(list, ":gpus=%" PRIu64, size.gpus);
    if (size.walltime_s)
        g_string_append_printf(list, ",walltime=%s", walltime);
    if (size.memory_mb)
        g_string_append_printf(list, ",mem=%s", memory);
    return arena_printf(arena, "-l %s", list->str + (list->len > 0));
}

const struct dialect torque_dialect = {
    .name = "torque",
    .title = "Torque",
    .stored_as = DIALECT(TORQUE),
    .prefix = "#PBS",
    .prefix_variable = "PBS_DPREFIX",
    .options = torque_options,
    .resources = torque_resources,
    .keywords = keywords,
    .late_options = LATE_OPTIONS_TAKEN,
    .finish = finish,
    .request_text = request_text,
    .reads_profile = true,
    .output_is_private = true,
    .variables = &torque_variables,
    .command = "qsub",
    .reply = submit_reply_full_id,
    .exit_codes = torque_exit_codes,
    .other_commands = (const char *const[]){"qalter", "qdel", "qhold", "qrls", "qsig", "qrerun",
                                            "qselect", "qstat", NULL},
};
