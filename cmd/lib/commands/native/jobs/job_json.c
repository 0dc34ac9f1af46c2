/* The simple fields come from the table of job fields, and each compound one has a function. */
#include "cmd/lib/commands/native/jobs/job_json.h"

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/submit/termination_options.h"
#include "sched/model/model.h"
#include "sched/model/outcome.h"

static json_t *bytes_if_set(ProtobufCBinaryData bytes)
{
    g_autofree char *text = binary_to_string(bytes);
    return json_text_if_set(text);
}

json_t *job_json_gres(Waka__Gres *const *gres, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, gres[i]->name, json_integer(gres[i]->count));
    return object;
}

static json_t *need_json(const Waka__Resources *need)
{
    return json_pack("{si sI so}", "procs", (int)need->procs, "memory_mb",
                     (json_int_t)need->memory_mb, "gres", job_json_gres(need->gres, need->n_gres));
}

static json_t *split_json(const Waka__Split *split)
{
    return json_pack("{si so so sb sb sb si so so so}", "nodes_min", (int)split->nodes_min,
                     "nodes_max", json_if_set(split->nodes_max), "units_per_node_max",
                     json_if_set(split->units_per_node_max), "unit_per_node",
                     split->has_unit_per_node, "all_procs", split->all_procs, "all_memory",
                     split->all_memory, "gpus", (int)split->gpus, "per_gpu",
                     need_json(split->per_gpu), "per_node", need_json(split->per_node),
                     "included_nodes", json_texts(split->included_hosts, split->n_included_hosts));
}

static json_t *chunk_json(const Waka__Chunk *chunk)
{
    json_t *object = json_object();
    json_object_set_new(object, "count", json_integer(chunk->count));
    json_object_set_new(object, "procs", json_if_set(chunk->unit->procs));
    json_object_set_new(object, "memory_mb", json_integer(chunk->unit->memory_mb));
    json_object_set_new(object, "gres", job_json_gres(chunk->unit->gres, chunk->unit->n_gres));
    json_object_set_new(object, "features", json_texts(chunk->features, chunk->n_features));
    json_object_set_new(object, "host", json_text_if_set(chunk->host));
    static const char *const layouts[] = {"nodes", "anywhere", "apart"};
    json_object_set_new(object, "layout",
                        json_string(layouts[chunk->layout % G_N_ELEMENTS(layouts)]));
    if (chunk->tasks)
        json_object_set_new(object, "tasks", json_integer(chunk->tasks));
    if (chunk->split)
        json_object_set_new(object, "split", split_json(chunk->split));
    if (chunk->host_filter) {
        json_object_set_new(object, "only_nodes", json_text_if_set(chunk->host_filter->allowed));
        json_object_set_new(object, "excluded_nodes",
                            json_text_if_set(chunk->host_filter->excluded));
    }
    return object;
}

static json_t *launch_json(const Waka__Launch *launch)
{
    json_t *object = json_object(), *arguments = json_array();
    json_object_set_new(object, "work_directory", bytes_if_set(launch->submit_directory));
    json_object_set_new(object, "start_directory", bytes_if_set(launch->start_directory));
    if (launch->input_path.len)
        json_object_set_new(object, "input", bytes_if_set(launch->input_path));
    json_object_set_new(object, "output", bytes_if_set(launch->output_path));
    json_object_set_new(object, "error", bytes_if_set(launch->error_path));
    json_object_set_new(object, "join", json_string(describe_join(launch->join)));
    json_object_set_new(object, "shell", bytes_if_set(launch->shell));
    for (size_t i = 0; i < launch->n_arguments; i++) {
        g_autofree char *argument = binary_to_string(launch->arguments[i]);
        json_array_append_new(arguments, json_text(argument));
    }
    json_object_set_new(object, "arguments", arguments);
    return object;
}

json_t *job_json_conditions(Waka__Condition *const *conditions, size_t count, bool before)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = describe_condition(conditions[i], before);
        json_array_append_new(list, json_string(text));
    }
    return list;
}

static json_t *mail_json(struct arena *arena, const Waka__Mail *mail)
{
    return json_pack("{ss so}", "events", describe_mail_events(arena, mail), "to",
                     json_texts(mail->recipients, mail->n_recipients));
}

static json_t *array_json(struct arena *arena, const Waka__ArraySpec *array)
{
    Waka__ArraySpec unthrottled = *array;
    unthrottled.throttle = 0;
    return json_pack("{ss sI so}", "indices", array_text(arena, &unthrottled), "size",
                     (json_int_t)ranges_count(array->places), "throttle",
                     json_if_set(array->throttle));
}

static json_t *members_json(const Waka__JobStatus *status)
{
    uint64_t counts[PHASES] = {0};
    array_tally(status, counts);
    json_t *object = json_pack("{sI}", "failed", (json_int_t)status->array->failed);
    for (enum job_phase phase = 0; phase < PHASES; phase++)
        if (phase != PHASE_SUSPENDED && phase != PHASE_EXITING)
            json_object_set_new(object, job_phase_name(phase), json_integer(counts[phase]));
    return object;
}

static json_t *simple_field_json(const struct job_field *field, const Waka__JobSpec *spec)
{
    struct job_value value = job_field_value(field, spec);
    if (field->type == JOB_FIELD_TEXT)
        return json_text_if_set(value.text);
    return field->type == JOB_FIELD_FLAG ? json_boolean(value.number) : json_if_set(value.number);
}

json_t *job_json_spec(const Waka__JobSpec *spec)
{
    g_autoptr(Arena) arena = arena_new();
    json_t *object = json_object();
    for_each_job_field (field)
        if (field->type != JOB_FIELD_COMPOUND)
            json_object_set_new(object, field->name, simple_field_json(field, spec));
    json_object_set_new(object, "chunks", json_array_of(spec->chunks, spec->n_chunks, chunk_json));
    json_object_set_new(object, "tokens", job_json_gres(spec->tokens, spec->n_tokens));
    json_object_set_new(object, "array",
                        spec->array ? array_json(arena, spec->array) : json_null());
    json_object_set_new(object, "depend",
                        job_json_conditions(spec->conditions, spec->n_conditions, false));
    if (spec->n_conditions && spec->conditions[0]->is_alternative)
        json_object_set_new(object, "depend_on_any", json_true());
    if (spec->classes)
        json_object_set_new(object, "classes", json_string(job_classes_text(arena, spec)));
    if (spec->plain_id)
        json_object_set_new(object, "plain_id", json_integer((json_int_t)spec->plain_id));
    json_object_set_new(object, "signal",
                        json_text_if_set(termination_warning_text(arena, spec->termination)));
    json_object_set_new(object, "kill_delay_s",
                        json_if_set(spec->termination ? spec->termination->kill_delay_s : 0));
    json_object_set_new(object, "mail", spec->mail ? mail_json(arena, spec->mail) : json_null());
    json_object_set_new(object, "launch", spec->launch ? launch_json(spec->launch) : json_null());
    return object;
}

static json_t *nodes_json(const Waka__JobStatus *status)
{
    json_t *nodes = json_object();
    for (size_t i = 0; i < describe_placed_shares(status); i++)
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

json_t *job_json_usage(const Waka__RunUsage *usage)
{
    if (!usage)
        return json_null();
    return json_pack("{sI sI sI}", "cpu_ms", (json_int_t)usage->cpu_ms, "memory_peak_kb",
                     (json_int_t)usage->memory_peak_kb, "wall_ms", (json_int_t)usage->wall_ms);
}

json_t *job_json(const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    bool queued = status->state == STATE(QUEUED);
    bool completed = status->state == STATE(COMPLETED);
    json_t *object = json_pack(
        "{sI so ss so}", "id", (json_int_t)job_number(job->id), "name", json_text(job->spec->name),
        "state", job_phase_name(job_phase(status)), "user", json_text(job->spec->user));
    if (job_is_member(job->id))
        json_object_set_new(object, "index", json_integer(job_index(job->id)));
    if (status->array)
        json_object_set_new(object, "members", members_json(status));
    if (completed) {
        json_object_set_new(object, "outcome", json_string(outcome_name(job_outcome(status))));
        json_object_set_new(object, "exit_status", json_integer(status->exit_status));
    }
    json_object_set_new(object, "note", json_text_if_set(status->note));
    json_object_set_new(object, "holds", holds_json(status->holds));
    json_object_set_new(object, "attempt", json_integer(status->attempt));
    /* A start that failed before the script began is none. */
    uint32_t runs = status->attempt - MIN(status->failed_attempts, status->attempt);
    json_object_set_new(object, "restarts", json_integer(runs ? runs - 1 : 0));
    json_object_set_new(object, "submitted_s", json_integer(job->spec->submitted_s));
    json_object_set_new(object, "started_s", json_if_set(queued ? 0 : status->started_s));
    json_object_set_new(object, "ended_s", json_if_set(completed ? status->ended_s : 0));
    json_object_set_new(object, "nodes", nodes_json(status));
    json_object_set_new(object, "usage", job_json_usage(queued ? NULL : status->usage));
    json_object_update_missing_new(object, job_json_spec(job->spec));
    return object;
}
