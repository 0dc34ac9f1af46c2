#include "cmd/wakad/filter_program.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/lib/commands/native/jobs/job_json.h"
#include "sched/model/job.h"
#include "sched/policy/demand.h"
#include "sched/resource/gres.h"

enum {
    OUTPUT_BYTES_MAX = 4096, /* Which any pipe holds. */
    LOGGED_BYTES_MAX = 500,
};

/* In one block, as a blocking call needs. */
struct filter_question {
    int64_t limit_s;
    const char *program, *input; /* In `bytes`. */
    char bytes[];
};

/* The question */

static json_t *spec_json(const Waka__JobSpec *spec)
{
    json_t *object = job_json_spec(spec);
    json_t *groups = json_texts(spec->other_groups, spec->n_other_groups);
    json_array_insert_new(groups, 0, json_text(spec->group));
    json_object_update_new(object,
                           json_pack("{so so so sI sI sb}", "user", json_text(spec->user), "groups",
                                     groups, "host", json_text(spec->submit_host), "memory_mb",
                                     (json_int_t)job_size(spec).memory_mb, "gpus",
                                     (json_int_t)demand_gres_of_spec(spec, GRES_GPUS),
                                     "interactive", spec->launch && spec->launch->interactive));
    return object;
}

static json_t *size_json(const Waka__JobSpec *spec)
{
    return json_pack("{sI sI sI}", "procs", (json_int_t)job_size(spec).procs, "memory_mb",
                     (json_int_t)job_size(spec).memory_mb, "gpus",
                     (json_int_t)demand_gres_of_spec(spec, GRES_GPUS));
}

static char *input_text(const Waka__Caller *caller, const struct filter_verdict *verdict)
{
    bool alters = verdict->old != NULL;
    json_t *input =
        json_pack("{ss so ss? so so?}", "action", alters ? "alter" : "submit", "caller",
                  json_text(caller->user), "id", alters ? job_label(verdict->id).text : NULL, "job",
                  spec_json(verdict->spec), "before", alters ? spec_json(verdict->old) : NULL);
    json_object_set_new(input, "at_most", size_json(verdict->largest));
    g_autofree char *text = json_dumps(input, JSON_COMPACT);
    json_decref(input);
    return g_strconcat(text, "\n", NULL);
}

struct blocking_call *filter_program_start(uv_loop_t *loop, const struct blocking_call_kind *kind,
                                           const struct config *config, const Waka__Caller *caller,
                                           const struct filter_verdict *verdict, void *data)
{
    g_autofree char *input = input_text(caller, verdict);
    size_t program_size = strlen(config->submit_filter) + 1, input_size = strlen(input) + 1;
    struct filter_question *question = g_malloc(sizeof *question + program_size + input_size);
    question->limit_s = config->submit_filter_limit_s;
    question->program = memcpy(question->bytes, config->submit_filter, program_size);
    question->input = memcpy(question->bytes + program_size, input, input_size);
    return blocking_call_start(loop, kind, question, data);
}

/* The run. The input is a file in memory, and the pipes are read only once the program has ended.
 * So nothing waits on a program that does not read, or on a child that it leaves behind, and one
 * that prints without end stalls until its time is up. */

struct filter_streams {
    int input, output[2], errors[2];
};

static void close_streams(struct filter_streams *streams)
{
    const int fds[] = {streams->input, streams->output[0], streams->output[1], streams->errors[0],
                       streams->errors[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static bool open_streams(struct filter_streams *streams, const char *input, GError **error)
{
    ssize_t size = (ssize_t)strlen(input);
    streams->input = memfd_create("job", MFD_CLOEXEC);
    return (streams->input >= 0 && pwrite(streams->input, input, size, 0) == size &&
            pipe2(streams->output, O_CLOEXEC) == 0 && pipe2(streams->errors, O_CLOEXEC) == 0 &&
            fcntl(streams->output[0], F_SETFL, O_NONBLOCK) == 0 &&
            fcntl(streams->errors[0], F_SETFL, O_NONBLOCK) == 0) ||
           fail(error, FAILED, "it could not be started: %s", g_strerror(errno));
}

/* posix_spawn() does not copy the replica's memory, as fork() would for every job. `timeout` ends
 * the program with all of its children, even if the replica has died. */
static bool spawn(const struct filter_question *question, const struct filter_streams *streams,
                  pid_t *pid, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, streams->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams->output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams->errors[1], STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    g_autofree char *limit = g_strdup_printf("%d", (int)question->limit_s);
    char *words[] = {"timeout", "-s", "KILL", limit, (char *)question->program, NULL};
    int failure = posix_spawnp(pid, *words, &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return !failure || fail(error, FAILED, "it could not be started: %s", g_strerror(failure));
}

static bool await(const struct filter_question *question, pid_t pid, GError **error)
{
    int status = 0;
    int64_t due_us = g_get_monotonic_time() + question->limit_s * G_USEC_PER_SEC;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
        return fail(error, FAILED, "its end could not be awaited: %s", g_strerror(errno));
    if (WIFEXITED(status))
        return !WEXITSTATUS(status) ||
               fail(error, FAILED, "it exited with status %d", WEXITSTATUS(status));
    if (g_get_monotonic_time() >= due_us - G_USEC_PER_SEC / 10)
        return fail(error, FAILED, "it did not answer in %d s", (int)question->limit_s);
    return fail(error, FAILED, "it was ended by signal %d", WTERMSIG(status));
}

/* Up to one byte past the limit. */
static char *read_text(int fd)
{
    char *bytes = g_malloc0(OUTPUT_BYTES_MAX + 2);
    ssize_t size = read(fd, bytes, OUTPUT_BYTES_MAX + 1);
    for (ssize_t i = 0; i < size; i++)
        bytes[i] = (char)(bytes[i] ?: '?');
    return bytes;
}

static char *converse(const struct filter_question *question, struct filter_streams *streams,
                      GError **error)
{
    pid_t pid;
    if (!open_streams(streams, question->input, error) || !spawn(question, streams, &pid, error))
        return NULL;
    bool has_succeeded = await(question, pid, error);
    g_autofree char *errors = g_strchomp(read_text(streams->errors[0]));
    size_t length = strlen(errors);
    if (length) /* The end of a traceback says most. */
        g_message("%s: %s", question->program, errors + length - MIN(length, LOGGED_BYTES_MAX));
    return has_succeeded ? read_text(streams->output[0]) : NULL;
}

void *filter_program_run(const void *question, GError **error)
{
    struct filter_streams streams = {-1, {-1, -1}, {-1, -1}};
    char *output = converse(question, &streams, error);
    close_streams(&streams);
    return output;
}

/* The answer */

static bool add_warning(struct filter_verdict *verdict, const json_t *warning)
{
    if (json_is_string(warning))
        g_ptr_array_add(verdict->warnings, g_strdup(json_string_value(warning)));
    return json_is_string(warning);
}

/* A misspelt key must not pass for consent. */
static bool take_answer(json_t *answer, struct filter_verdict *verdict)
{
    json_t *refusal = json_null(), *warnings = json_null();
    if (json_unpack(answer, "{s?o s?o !}", "refuse", &refusal, "warn", &warnings) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (!add_warning(verdict, json_array_get(warnings, i)))
            return false;
    if (!json_is_array(warnings) && !json_is_null(warnings) && !add_warning(verdict, warnings))
        return false;
    if (json_is_string(refusal))
        (void)fail(&verdict->refusal, REFUSED, "%s (submit filter)", json_string_value(refusal));
    return json_is_string(refusal) || json_is_null(refusal);
}

bool filter_program_read_answer(const char *text, struct filter_verdict *verdict, GError **error)
{
    if (strlen(text) > OUTPUT_BYTES_MAX)
        return fail(error, FAILED, "it printed more than %d bytes", OUTPUT_BYTES_MAX);
    if (!text[strspn(text, " \t\r\n")])
        return true;
    json_t *answer = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    bool is_taken = answer && take_answer(answer, verdict);
    json_decref(answer);
    return is_taken || fail(error, FAILED,
                            "it printed something other than a JSON object with the texts "
                            "\"refuse\" and \"warn\"");
}
