/* A job in words and in JSON. */
#include "cmd/waka/jobs/jobs.h"
#include "sched/model/model.h"
#include "sched/text/units.h"

static const struct {
    const char *name;
    char letter;
} phases[] = {
    [PHASE_QUEUED] = {"queued", 'Q'},   [PHASE_HELD] = {"held", 'H'},
    [PHASE_RUNNING] = {"running", 'R'}, [PHASE_SUSPENDED] = {"suspended", 'S'},
    [PHASE_EXITING] = {"exiting", 'E'}, [PHASE_COMPLETED] = {"completed", 'C'},
};

const char *phase_name(const Waka__JobStatus *status)
{
    return phases[job_phase(status)].name;
}

char phase_letter(const Waka__JobStatus *status)
{
    return phases[job_phase(status)].letter;
}

const char *join_name(Waka__Launch__Join join)
{
    if (join == WAKA__LAUNCH__JOIN__JOIN_NONE)
        return "n";
    return join == WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT ? "oe" : "eo";
}

const char *hours_text(struct cli *cli, int64_t duration_s)
{
    return kept(cli, duration_format_hours(duration_s));
}

const char *walltime_text(struct cli *cli, const Waka__JobSpec *spec, const char *unlimited)
{
    bool limited = spec->walltime_s && spec->walltime_s < DURATION_INFINITE_S;
    return limited ? hours_text(cli, spec->walltime_s) : unlimited;
}

const char *memory_text(struct cli *cli, uint64_t size_mb)
{
    return kept(cli, size_format(size_mb));
}

const char *path_text(struct cli *cli, ProtobufCBinaryData path)
{
    return cli_one_line(cli, kept(cli, binary_to_string(path)));
}

/* A requeued job's record still has the shares of its last run. */
static size_t placed_shares(const Waka__JobStatus *status)
{
    return status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED ? 0 : status->n_shares;
}

const char *exec_host_text(struct cli *cli, const Waka__JobStatus *status)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < placed_shares(status); i++) {
        const Waka__Share *share = status->shares[i];
        if (g_str_equal(share->node, GLOBAL_NODE))
            continue;
        g_string_append_printf(text, "%s%s/0", text->len ? "+" : "", share->node);
        if (share->resources->procs > 1)
            g_string_append_printf(text, "-%u", share->resources->procs - 1);
    }
    return kept(cli, g_string_free(text, false));
}

static json_t *text_if_set(const char *text)
{
    return *text ? json_text(text) : json_null();
}

static json_t *bytes_if_set(ProtobufCBinaryData bytes)
{
    g_autofree char *text = binary_to_string(bytes);
    return text_if_set(text);
}

static json_t *gres_json(Waka__Gres *const *gres, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, gres[i]->name, json_integer(gres[i]->count));
    return object;
}

static json_t *chunk_json(const Waka__Chunk *chunk)
{
    json_t *object = json_object();
    json_object_set_new(object, "count", json_integer(chunk->count));
    json_object_set_new(object, "procs", json_if_set(chunk->unit->procs));
    json_object_set_new(object, "memory_mb", json_integer(chunk->unit->memory_mb));
    json_object_set_new(object, "gres", gres_json(chunk->unit->gres, chunk->unit->n_gres));
    json_object_set_new(object, "features", json_texts(chunk->features, chunk->n_features));
    json_object_set_new(object, "host", text_if_set(chunk->host));
    bool anywhere = chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    json_object_set_new(object, "layout", json_string(anywhere ? "anywhere" : "nodes"));
    return object;
}

static json_t *launch_json(const Waka__Launch *launch)
{
    json_t *object = json_object(), *arguments = json_array();
    json_object_set_new(object, "work_directory", bytes_if_set(launch->submit_directory));
    json_object_set_new(object, "start_directory", bytes_if_set(launch->start_directory));
    json_object_set_new(object, "output", bytes_if_set(launch->output_path));
    json_object_set_new(object, "error", bytes_if_set(launch->error_path));
    json_object_set_new(object, "join", json_string(join_name(launch->join)));
    json_object_set_new(object, "shell", bytes_if_set(launch->shell));
    for (size_t i = 0; i < launch->n_arguments; i++) {
        g_autofree char *argument = binary_to_string(launch->arguments[i]);
        json_array_append_new(arguments, json_text(argument));
    }
    json_object_set_new(object, "arguments", arguments);
    return object;
}

json_t *spec_json(const Waka__JobSpec *spec)
{
    json_t *object = json_object(), *chunks = json_array();
    json_object_set_new(object, "name", json_text(spec->name));
    json_object_set_new(object, "group", text_if_set(spec->group));
    json_object_set_new(object, "account", text_if_set(spec->account));
    json_object_set_new(object, "class", text_if_set(spec->queue));
    json_object_set_new(object, "qos", text_if_set(spec->qos));
    json_object_set_new(object, "partition", text_if_set(spec->partition));
    json_object_set_new(object, "reservation", text_if_set(spec->reservation));
    json_object_set_new(object, "walltime_s", json_if_set(spec->walltime_s));
    json_object_set_new(object, "procs", json_integer(job_size(spec).procs));
    for (size_t i = 0; i < spec->n_chunks; i++)
        json_array_append_new(chunks, chunk_json(spec->chunks[i]));
    json_object_set_new(object, "chunks", chunks);
    json_object_set_new(object, "tokens", gres_json(spec->tokens, spec->n_tokens));
    json_object_set_new(object, "node_access", text_if_set(node_access_name(spec->node_access)));
    json_object_set_new(object, "rerunnable", json_boolean(!spec->not_rerunnable));
    json_object_set_new(object, "may_reserve", json_boolean(!spec->declines_booking));
    json_object_set_new(object, "launch", spec->launch ? launch_json(spec->launch) : json_null());
    return object;
}

static json_t *nodes_json(const Waka__JobStatus *status)
{
    json_t *nodes = json_object();
    for (size_t i = 0; i < placed_shares(status); i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            json_object_set_new(nodes, status->shares[i]->node,
                                json_integer(status->shares[i]->resources->procs));
    return nodes;
}

static json_t *holds_json(uint32_t holds)
{
    g_autofree char *text = job_holds_text(holds);
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    return json_texts(names, g_strv_length(names));
}

static json_t *usage_json(const Waka__RunUsage *usage)
{
    if (!usage)
        return json_null();
    return json_pack("{sI sI sI}", "cpu_ms", (json_int_t)usage->cpu_ms, "memory_peak_kb",
                     (json_int_t)usage->memory_peak_kb, "wall_ms", (json_int_t)usage->wall_ms);
}

json_t *job_json(const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    bool queued = status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED;
    bool completed = status->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED;
    json_t *object =
        json_pack("{sI so ss so}", "id", (json_int_t)job->id, "name", json_text(job->spec->name),
                  "state", phase_name(status), "user", json_text(job->spec->user));
    if (completed)
        json_object_set_new(object, "exit_status", json_integer(status->exit_status));
    json_object_set_new(object, "note", text_if_set(status->note));
    json_object_set_new(object, "holds", holds_json(status->holds));
    json_object_set_new(object, "attempt", json_integer(status->attempt));
    json_object_set_new(object, "submitted_s", json_integer(job->spec->submitted_s));
    json_object_set_new(object, "started_s", json_if_set(queued ? 0 : status->started_s));
    json_object_set_new(object, "ended_s", json_if_set(completed ? status->ended_s : 0));
    json_object_set_new(object, "nodes", nodes_json(status));
    json_object_set_new(object, "usage", usage_json(completed ? status->usage : NULL));
    json_object_update_missing_new(object, spec_json(job->spec));
    return object;
}
