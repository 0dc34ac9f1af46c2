#include "cmd/lib/commands/slurm/queue/asked_text.h"

#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "sched/model/job_request.h"

/* Takes `text`. NULL if it is empty. */
static const char *finished(struct arena *arena, GString *text)
{
    char *whole = arena_keep(arena, g_string_free(text, false), g_free);
    return *whole ? whole : NULL;
}

static const char *scope_text(struct arena *arena, const Waka__Resources *scope)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; scope && i < scope->n_gres; i++)
        g_string_append_printf(text, "%sgres:%s:%u", i ? "," : "",
                               slurm_gres_name(arena, scope->gres[i]->name), scope->gres[i]->count);
    return finished(arena, text);
}

static const char *licences_text(struct arena *arena, const Waka__JobSpec *spec)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < spec->n_tokens; i++)
        g_string_append_printf(text, spec->tokens[i]->count > 1 ? "%s%s:%u" : "%s%s", i ? "," : "",
                               spec->tokens[i]->name, spec->tokens[i]->count);
    return finished(arena, text);
}

static void name_mail(struct arena *arena, const Waka__JobSpec *spec, struct asked_text *asked)
{
    const Waka__Mail *mail = spec->mail;
    if (!mail || !(mail->at_begin || mail->at_end || mail->at_failure || mail->at_abort))
        return;
    const char *events =
        arena_printf(arena, "%s%s%s", mail->at_begin ? ",BEGIN" : "", mail->at_end ? ",END" : "",
                     mail->at_failure ? ",FAIL"
                     : mail->at_abort ? ",TIME_LIMIT"
                                      : "");
    asked->mail_events = events + 1;
    asked->mail_users = mail->n_recipients ? describe_recipients(arena, mail) : spec->user;
}

static const char *features_text(struct arena *arena, const Waka__ResourceRequest *request)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < request->n_features; i++)
        g_string_append_printf(text, "%s%s", i ? "&" : "", request->features[i]);
    return finished(arena, text);
}

static void append_condition(struct arena *arena, GString *text, const Waka__Condition *condition)
{
    if (condition->is_singleton) {
        g_string_append(text, "singleton");
        return;
    }
    const char *kind = condition->by_index                       ? "aftercorr"
                       : condition->kind == CONDITION(SUCCEEDED) ? "afterok"
                       : condition->kind == CONDITION(FAILED)    ? "afternotok"
                       : condition->kind == CONDITION(ENDED)     ? "afterany"
                                                                 : "after";
    g_string_append_printf(text, "%s:%s%s", kind, slurm_job_id(arena, condition->job),
                           condition->by_index ? "_*" : "");
    if (condition->delay_s)
        g_string_append_printf(text, "+%" PRId64, condition->delay_s / 60);
}

/* From the first that is not met. The record does not say whether those after it are. */
static const char *dependency_text(struct arena *arena, const Waka__Job *job)
{
    if (!(job->status->holds & HOLD(DEPENDENCY)) || !job_is_waiting(job->status))
        return NULL;
    GString *text = g_string_new(NULL);
    for (size_t i = job->status->first_unmet; i < job->spec->n_conditions; i++) {
        const Waka__Condition *condition = job->spec->conditions[i];
        if (text->len)
            g_string_append_c(text, condition->is_alternative ? '?' : ',');
        append_condition(arena, text, condition);
        g_string_append(text, job->status->holds & HOLD(FAILED_DEPENDENCY) ? "(failed)"
                                                                           : "(unfulfilled)");
    }
    return finished(arena, text);
}

static void count_tasks(const Waka__JobSpec *spec, const Waka__ResourceRequest *request,
                        struct asked_text *asked)
{
    asked->cpus_per_task = MAX(request->per_task ? request->per_task->procs : 0, 1);
    asked->tasks_per_node = request->tasks_per_node;
    asked->tasks = request->tasks ?: MAX((int64_t)job_size(spec).procs / asked->cpus_per_task, 1);
    asked->cpus_per_node = request->n_groups ? MAX(request->groups[0]->unit->procs, 1)
                                             : asked->cpus_per_task * MAX(asked->tasks_per_node, 1);
    asked->nodes_max = request->nodes_max;
}

/* What was not asked for each node is shown for each processor. */
static void count_memory(const Waka__JobSpec *spec, const Waka__ResourceRequest *request,
                         struct asked_text *asked)
{
    struct job_size size = job_size(spec);
    uint64_t per_node_mb = request->per_node ? request->per_node->memory_mb : 0;
    bool is_per_node = per_node_mb || !size.memory_mb || request->all_memory;
    asked->memory_scope = is_per_node ? "Node" : "CPU";
    asked->memory_mb = (int64_t)(is_per_node ? per_node_mb : size.memory_mb / MAX(size.procs, 1));
}

struct asked_text asked_text_of(struct arena *arena, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    const Waka__ResourceRequest *request = spec->request ?: job_request_of(arena, spec);
    const char *excluded = request->host_filter ? request->host_filter->excluded : "";
    struct asked_text asked = {
        .features = features_text(arena, request),
        .licences = licences_text(arena, spec),
        .sharing = spec->node_access >= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB    ? "NO"
                   : spec->node_access == WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER ? "USER"
                                                                                     : "OK",
        .dependency = dependency_text(arena, job),
        .included = *request->included_hosts ? request->included_hosts : NULL,
        .excluded = *excluded ? excluded : NULL,
        .included_or_blank = request->included_hosts,
        .excluded_or_blank = excluded,
        .per_job = scope_text(arena, request->per_job),
        .per_node = scope_text(arena, request->per_node),
        .per_task = scope_text(arena, request->per_task),
    };
    asked.per_job_or_none = asked.per_job ?: "N/A";
    asked.per_node_or_none = asked.per_node ?: "N/A";
    asked.per_task_or_none = asked.per_task ?: "N/A";
    name_mail(arena, spec, &asked);
    count_tasks(spec, request, &asked);
    count_memory(spec, request, &asked);
    return asked;
}
