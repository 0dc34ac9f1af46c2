/* Turning the dependencies that a user asks for into conditions. */
#include <inttypes.h>

#include "sched/jobs/changes.h"
#include "sched/jobs/requests.h"

static bool check_target(const struct model *model, const Waka__Condition *condition,
                         GError **error)
{
    struct job_label label = job_label(condition->job);
    uint64_t number = job_number(condition->job);
    const struct job *job = model_job(model, number);
    g_autoptr(Arena) arena = arena_new();
    bool never_was = !number || number > model->cluster->last_job_id;
    if (job && job_is_member(condition->job)) {
        uint32_t index = job_index(condition->job);
        never_was =
            !job->spec->array || !ranges_pieces(array_places_of(arena, job->spec->array,
                                                                ranges_of(arena, index, index)));
    }
    if (never_was)
        return fail(error, NOT_FOUND, "depend: there is no job %s", label.text);

    Waka__JobStatus scratch;
    const Waka__JobStatus *status = jobs_status_of(model, condition->job, &scratch);
    if (!status)
        return condition->kind == WAKA__CONDITION__KIND__KIND_ENDED ||
               fail(error, NOT_FOUND, "depend: job %s has ended, and how is no longer known",
                    label.text);
    uint32_t members = job && status->array ? ranges_count(job->spec->array->places) : 0;
    return condition->count <= members ||
           fail(error, INVALID, "depend: job %s does not have %u members", label.text,
                condition->count);
}

static void add_end_of(struct call *call, Waka__JobSpec *spec, uint64_t id)
{
    Waka__Condition *condition = arena_message(call->arena, waka__condition);
    condition->kind = WAKA__CONDITION__KIND__KIND_ENDED;
    condition->job = id;
    arena_append(call->arena, spec, conditions, condition);
}

/* Members sort last, and their arrays stand for them. */
static void add_named(struct call *call, Waka__JobSpec *spec, uint64_t own_id, const char *name)
{
    uint64_t id;
    Waka__JobStatus scratch;
    if (job_label_parse(name, &id)) {
        if (jobs_status_of(call->model, id, &scratch))
            add_end_of(call, spec, id);
        return;
    }
    g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(name);
    GTree *const trees[] = {call->model->queued, call->model->active, call->model->arrays};
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        for_each_job (job, trees[i]) {
            if (job_is_member(job->id) || spec->n_conditions > JOB_CONDITIONS_MAX)
                break;
            if (job->id != own_id && g_str_equal(job->spec->user, spec->user) &&
                g_pattern_spec_match_string(pattern, job->spec->name))
                add_end_of(call, spec, job->id);
        }
    }
}

static bool check_count(size_t conditions, GError **error)
{
    return conditions <= JOB_CONDITIONS_MAX ||
           fail(error, INVALID, "a job may depend on at most %d others", JOB_CONDITIONS_MAX);
}

bool dependencies_resolve(struct call *call, const Waka__Dependencies *asked, uint64_t own_id,
                          Waka__JobSpec *spec, GError **error)
{
    spec->n_conditions = 0;
    spec->conditions = NULL;
    for (size_t i = 0; asked && i < asked->n_after; i++) {
        if (!check_target(call->model, asked->after[i], error))
            return false;
        arena_append(call->arena, spec, conditions,
                     copy_known(call->arena, &waka__condition__descriptor, asked->after[i]));
    }
    for (size_t i = 0; asked && i < asked->n_names; i++)
        add_named(call, spec, own_id, asked->names[i]);
    return check_count(spec->n_conditions, error);
}

static bool check_no_cycle(const struct model *model, const struct job *start, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (const struct job *job = start; job;
         job = pending->len ? g_ptr_array_steal_index(pending, pending->len - 1) : NULL) {
        for (uint32_t i = 0; job->status->unmet && i < job->spec->n_conditions; i++) {
            if (!waits_is_unmet(model, job, i))
                continue;
            const struct job *next = model_job(model, job_number(job->spec->conditions[i]->job));
            if (next == start)
                return fail(error, INVALID, "depend: job %s would wait for itself",
                            job_label(start->id).text);
            if (next && g_hash_table_add(seen, (void *)next))
                g_ptr_array_add(pending, (void *)next);
        }
    }
    return true;
}

static bool make_wait(struct call *call, const Waka__Condition *before, uint64_t id, GError **error)
{
    const struct job *job =
        call_own_job(call, before->job, LEVEL_ADMIN2, "making another user's job wait", error);
    if (!job || !check_count(job->spec->n_conditions + 1, error))
        return false;
    if (!job->status->expected)
        return fail(error, WRONG_STATE,
                    "depend: job %s expects no more jobs before it; it needs depend=on:COUNT",
                    job_label(job->id).text);
    Waka__Condition condition = WAKA__CONDITION__INIT;
    condition.kind = before->kind;
    condition.job = id;
    Waka__JobSpec spec = *job->spec;
    spec.conditions = arena_array(call->arena, Waka__Condition *, spec.n_conditions + 1);
    for (size_t i = 0; i < spec.n_conditions; i++)
        spec.conditions[i] = job->spec->conditions[i];
    spec.conditions[spec.n_conditions++] = &condition;
    spec.revision++;
    Waka__JobStatus status = *job->status;
    status.expected--;
    draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), &spec);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    waits_begin(call->draft, job, spec.n_conditions - 1);
    return true;
}

bool dependencies_begin(struct call *call, const struct job *job, const Waka__Dependencies *asked,
                        GError **error)
{
    if (asked && asked->expected) {
        Waka__JobStatus status = *job->status;
        status.expected = asked->expected;
        draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    }
    waits_begin(call->draft, job, 0);
    for (size_t i = 0; asked && i < asked->n_before; i++)
        if (!make_wait(call, asked->before[i], job->id, error))
            return false;
    /* Nothing can be waiting for a new job, unless it has just said so. */
    bool may_be_awaited = job->spec->revision || (asked && asked->n_before);
    return !may_be_awaited || check_no_cycle(call->model, job, error);
}
