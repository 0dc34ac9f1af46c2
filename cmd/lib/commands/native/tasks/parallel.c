/* pbsdsh and waka-rsh. */
#include <sys/resource.h>
#include <unistd.h>

#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/tasks/stream.h"
#include "cmd/lib/commands/native/tasks/tasks.h"

/* One of a job's processors. */
struct place {
    const char *node;
    unsigned number;
};

static bool find_job_id(const struct cli *cli, const char *chosen, uint64_t *id, GError **error)
{
    const char *text = chosen ?: cli_getenv(cli, "PBS_JOBID");
    return text ? parse_job_id(text, id, error)
                : fail_usage(error, "this is not within a job: PBS_JOBID is not set");
}

bool run_rsh(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t id = 0;
    if (!find_job_id(cli, option_value(arguments, "job"), &id, error))
        return false;
    /* Launchers quote their words for ssh, which joins them for a shell. */
    const char **words = arguments->operands + 1;
    g_autofree char *command = g_strjoinv(" ", (char **)words + g_str_equal(*words, "--"));
    g_autoptr(Stream) stream =
        stream_open(cli, id, arguments->operands[0], WAKA__REACH__PURPOSE__PURPOSE_TASK, error);
    if (!stream || !stream_put_command(stream, (const char *[]){"", "-c", command, NULL}, error))
        return false;
    struct feed feed = NO_FEED;
    if (option_given(arguments, "n"))
        stream_put(stream, PACKET_INPUT, "", 0);
    else
        feed.input_fd = STDIN_FILENO;
    if (!streams_follow(cli, &stream, 1, feed, error))
        return false;
    cli->exit_status = stream->exit_status;
    return true;
}

static GArray *places_of(const Waka__JobStatus *status, const struct arguments *arguments)
{
    const char *only_node = option_value(arguments, "h");
    bool once = only_node || option_given(arguments, "u");
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct place));
    struct place place = {0};
    for (size_t i = 0; i < status->n_shares; i++) {
        place.node = status->shares[i]->node;
        for (unsigned proc = 0; proc < status->shares[i]->resources->procs; proc++, place.number++)
            if (!(once && proc) && (!only_node || g_str_equal(only_node, place.node)))
                g_array_append_val(places, place);
    }
    return places;
}

static bool narrow_places(GArray *places, const struct arguments *arguments, GError **error)
{
    if (!places->len)
        return fail(error, INVALID, "the job does not run on %s",
                    option_value(arguments, "h") ?: "any node");
    guint64 first = 0, copies = option_given(arguments, "n") ? 1 : places->len;
    if (!option_number(arguments, "n", 0, places->len - 1, &first, error) ||
        !option_number(arguments, "c", 1, places->len - first, &copies, error))
        return false;
    g_array_remove_range(places, 0, first);
    g_array_set_size(places, copies);
    return true;
}

static bool run_together(struct cli *cli, const struct arguments *arguments, uint64_t id,
                         const struct place *places, size_t count, GError **error)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_close);
    for (const struct place *place = places; place < places + count; place++) {
        struct stream *stream =
            stream_open(cli, id, place->node, WAKA__REACH__PURPOSE__PURPOSE_TASK, error);
        if (!stream)
            return false;
        g_ptr_array_add(streams, stream);
        stream_printf(stream, PACKET_VARIABLE, "PBS_VNODENUM=%u", place->number);
        stream_printf(stream, PACKET_VARIABLE, "PBS_TASKNUM=%u", place->number + 2);
        if (!stream_put_command(stream, arguments->operands, error))
            return false;
        stream_put(stream, PACKET_INPUT, "", 0);
    }
    if (!streams_follow(cli, (struct stream **)streams->pdata, count, NO_FEED, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        int status = ((struct stream *)streams->pdata[i])->exit_status;
        if (status || option_given(arguments, "v"))
            cli_complain(cli, arena_printf(cli->arena, "task %u on %s: exit status %d",
                                           places[i].number, places[i].node, status));
        cli->exit_status = cli->exit_status ?: status;
    }
    return true;
}

/* Each task takes a descriptor. */
static void allow_most_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool run_pbsdsh(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t id = 0;
    const Waka__Job *job = find_job_id(cli, NULL, &id, error) ? fetch_job(cli, id, error) : NULL;
    g_autoptr(GArray) places = job ? places_of(job->status, arguments) : NULL;
    if (!places || !narrow_places(places, arguments, error))
        return false;
    allow_most_descriptors();
    size_t together = option_given(arguments, "s") ? 1 : places->len;
    for (size_t i = 0; i < places->len; i += together)
        if (!run_together(cli, arguments, id, &g_array_index(places, struct place, i), together,
                          error))
            return false;
    return true;
}
