/* Grid Engine's variables. There is no SGE_ROOT or ARC, since MPI libraries that find them start
 * their ranks with qrsh. */
#include <string.h>

#include "cmd/lib/variables/job_variables.h"
#include "proto/base/idioms.h"
#include "proto/base/job_names.h"
#include "proto/base/job_tmp.h"
#include "proto/job_id.h"

static const char *get_id(const struct job_context *job)
{
    return job_variable_number(job, job_number(job->order->job));
}

static const char *get_task_id(const struct job_context *job)
{
    return job_variable_index(job) ?: "undefined";
}

static const char *get_first(const struct job_context *job)
{
    const Waka__ArraySpec *array = job->spec->array;
    return array ? job_variable_number(job, array->places->bounds[0] * array->step + array->offset)
                 : "undefined";
}

static const char *get_step(const struct job_context *job)
{
    return job->spec->array ? job_variable_number(job, job->spec->array->step) : "undefined";
}

static const char *get_restarted(const struct job_context *job)
{
    return job->order->attempt - job->order->failed_attempts > 1 ? "1" : "0";
}

static const char *get_account(const struct job_context *job)
{
    return *job->spec->account ? job->spec->account : "sge";
}

static const char *get_input(const struct job_context *job)
{
    return job->spec->launch->input_path.len ? arena_text(job->arena, job->spec->launch->input_path)
                                             : "/dev/null";
}

/* The agent looks at no user's files, so it knows a directory only by a final slash. */
static const char *stream_path(const struct job_context *job, char letter)
{
    struct job_stream stream = job_stream(job->arena, job->order->job, job->spec, letter);
    return arena_printf(job->arena, "%s%s", stream.path,
                        g_str_has_suffix(stream.path, "/") ? stream.name : stream.suffix);
}

static const char *get_output(const struct job_context *job)
{
    return stream_path(job, 'o');
}

static const char *get_errors(const struct job_context *job)
{
    return stream_path(job, job->spec->launch->join ? 'o' : 'e');
}

/* Only a job with -pe has it. A line is `HOST SLOTS QUEUE@HOST UNDEFINED`. */
static char *host_file_text(const struct job_context *job)
{
    ProtobufCBinaryData entries = job->order->environment;
    if (!entries.len || !memmem(entries.data, entries.len, "\0PE=", sizeof "PE="))
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < job->order->n_shares; i++) {
        const Waka__Share *share = job->order->shares[i];
        if (share->resources && share->resources->procs)
            g_string_append_printf(text, "%s %u %s@%s UNDEFINED\n", share->node,
                                   share->resources->procs, job->spec->queue, share->node);
    }
    return g_string_free(text, false);
}

/* -v can replace those that are made at submission, as it should for names that users have too. */
static const struct job_variable rows[] = {
    {"JOB_ID", get_id},
    {"JOB_NAME", FROM_SPEC(name)},
    {"JOB_SCRIPT", FROM_CONTEXT(script_file)},
    {"REQNAME", FROM_SPEC(name), .at_submission = true},
    {"REQUEST", FROM_SPEC(name), .at_submission = true},
    {"ENVIRONMENT", .constant = "BATCH", .at_submission = true},
    {"RESTARTED", get_restarted},
    {"TMP", .constant = SAME_AS_TMPDIR, .at_submission = true},
    {"QUEUE", FROM_SPEC(queue)},
    {"NSLOTS", job_variable_procs},
    {"NHOSTS", job_variable_node_count},
    {"NQUEUES", job_variable_node_count},
    {"PE", .constant = ""}, /* -pe sets it. The row keeps -V from passing it on to another job. */
    {"PE_HOSTFILE", FROM_CONTEXT(host_file)},
    {"SGE_ACCOUNT", get_account},
    {"SGE_CWD_PATH", job_variable_start_directory},
    {"SGE_STDIN_PATH", get_input},
    {"SGE_STDOUT_PATH", get_output},
    {"SGE_STDERR_PATH", get_errors},
    {"SGE_TASK_ID", get_task_id},
    {"SGE_TASK_FIRST", get_first, .at_submission = true},
    {"SGE_TASK_LAST", .constant = "undefined", .at_submission = true}, /* -t replaces it. */
    {"SGE_TASK_STEPSIZE", get_step, .at_submission = true},
    {"SGE_O_WORKDIR", job_variable_submit_directory},
    {"SGE_O_HOST", FROM_SPEC(submit_host)},
    {"SGE_O_HOME", .copy_of = "HOME"},
    {"SGE_O_LOGNAME", .copy_of = "LOGNAME"},
    {"SGE_O_MAIL", .copy_of = "MAIL"},
    {"SGE_O_PATH", .copy_of = "PATH"},
    {"SGE_O_SHELL", .copy_of = "SHELL"},
    {"SGE_O_TERM", .copy_of = "TERM"},
    {"SGE_O_TZ", .copy_of = "TZ"},
    {"WAKA_DIALECT", .copy_of = "WAKA_DIALECT"}, /* For the commands that the job itself runs. */
    {0},
};

const struct job_variables gridengine_variables = {rows, "SGE_", "SGE_TASK_ID", host_file_text};
