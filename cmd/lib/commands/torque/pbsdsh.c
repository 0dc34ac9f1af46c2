/* pbsdsh: runs a program on each of a job's processors or nodes. */
#include <sys/resource.h>

#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/commands/native/tasks/stream.h"
#include "cmd/lib/commands/native/tasks/tasks.h"

/* One of a job's processors. */
struct processor {
    const char *node;
    unsigned number;
};

static GArray *places_of(const Waka__JobStatus *status, const struct arguments *arguments)
{
    const char *only_node = option_value(arguments, "h");
    bool once = only_node || option_given(arguments, "u");
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct processor));
    struct processor place = {0};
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
                         const struct processor *places, size_t count, GError **error)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_close);
    for (const struct processor *place = places; place < places + count; place++) {
        struct stream *stream = stream_open(cli, id, place->node, REACH(TASK), error);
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

static bool run_pbsdsh(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t id = 0;
    const Waka__Job *job =
        task_job_id(cli, NULL, &id, error) ? select_fetch_job(cli, id, error) : NULL;
    g_autoptr(GArray) places = job ? places_of(job->status, arguments) : NULL;
    if (!places || !narrow_places(places, arguments, error))
        return false;
    /* Each task takes a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    size_t together = option_given(arguments, "s") ? 1 : places->len;
    for (size_t i = 0; i < places->len; i += together)
        if (!run_together(cli, arguments, id, &g_array_index(places, struct processor, i), together,
                          error))
            return false;
    return true;
}

static const struct option_spec pbsdsh_options[] = {
    {'c', NULL, "COPIES", "only on the first so many processors"},
    {'n', NULL, "NUMBER", "only on this processor, counted from 0"},
    {'h', NULL, "NODE", "once, on this node"},
    {'u', NULL, NULL, "once on each node"},
    {'s', NULL, NULL, "one after the other"},
    {'v', NULL, NULL, "report every exit status"},
    {'o'}, /* Output always comes back to pbsdsh. */
    {0},
};

const struct command pbsdsh_commands[] = {
    {.name = "pbsdsh",
     .operands = "PROGRAM [ARGUMENT...]",
     .summary = "Within a job, run a program on each of its processors",
     .details =
         "Each copy finds its place in PBS_VNODENUM and PBS_NODENUM. The exit status is that "
         "of the\nfirst copy that failed.",
     .examples = "pbsdsh -u hostname\npbsdsh $PBS_O_WORKDIR/step.sh",
     .options = pbsdsh_options,
     .flags = COMMAND_RUNS_OPERANDS,
     .run = run_pbsdsh},
    {0},
};
