#include "sched/model/job.h"

#include <string.h>

#include "proto/base/job_names.h"

enum job_phase phase_under_holds(uint32_t holds)
{
    if (holds == HOLD(START_TIME))
        return PHASE_WAITING;
    return holds ? PHASE_HELD : PHASE_QUEUED;
}

const char *job_phase_name(enum job_phase phase)
{
    static const char *const names[] = {"queued",    "held",    "waiting",  "running",
                                        "suspended", "exiting", "completed"};
    return names[phase];
}

enum job_phase job_phase(const Waka__JobStatus *status)
{
    if (job_has_ended(status))
        return PHASE_COMPLETED;
    if (status->array && status->array->active)
        return PHASE_RUNNING;
    if (status->array && status->array->held && !status->array->queued)
        return PHASE_HELD;
    if (job_is_waiting(status))
        return phase_under_holds(status->holds);
    if (status->stop)
        return PHASE_EXITING;
    return status->state == STATE(RUNNING) ? PHASE_RUNNING : PHASE_SUSPENDED;
}

G_STATIC_ASSERT((int)PHASE_COMPLETED == (int)WAKA__JOB_LINE__PHASE__PHASE_COMPLETED);

Waka__JobLine job_line(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                       const Waka__JobStatus *status)
{
    Waka__JobLine line = WAKA__JOB_LINE__INIT;
    line.id = id;
    line.name = (char *)job_name(arena, id, spec);
    line.user = spec->user;
    line.queue = spec->queue;
    line.phase = (Waka__JobLine__Phase)job_phase(status);
    line.is_array = spec->array != NULL;
    line.usage = status->usage;
    return line;
}

const char *job_classes_text(struct arena *arena, const Waka__JobSpec *spec)
{
    if (!spec->classes)
        return spec->queue;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < spec->classes->n_choices; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", spec->classes->choices[i]->queue);
    return arena_keep(arena, g_string_free(text, false), g_free);
}

guint job_hash_credentials(const void *key)
{
    const Waka__JobSpec *spec = key;
    const char *const names[] = {spec->user, spec->group, spec->account, spec->queue, spec->qos};
    guint hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        hash = hash * 1000003 + g_str_hash(names[i]);
    return hash;
}

gboolean job_equal_credentials(const void *left_key, const void *right_key)
{
    const Waka__JobSpec *left = left_key, *right = right_key;
    bool is_equal =
        g_str_equal(left->user, right->user) && g_str_equal(left->group, right->group) &&
        g_str_equal(left->account, right->account) && g_str_equal(left->queue, right->queue) &&
        g_str_equal(left->qos, right->qos) && left->n_other_groups == right->n_other_groups;
    for (size_t i = 0; is_equal && i < left->n_other_groups; i++)
        is_equal = g_str_equal(left->other_groups[i], right->other_groups[i]);
    return is_equal;
}

int64_t job_elapsed_s(const Waka__JobStatus *status, int64_t now_s)
{
    if (status->state == STATE(QUEUED) || !status->started_s)
        return 0;
    bool completed = status->state == STATE(COMPLETED);
    int64_t until_s = completed ? status->ended_s : status->suspended_since_s ?: now_s;
    return MAX(until_s - status->started_s - status->suspended_s, 0);
}

void expand_variable(GString *text, const char *name, const char *value)
{
    g_autofree char *braced = g_strconcat("${", name, "}", NULL);
    g_autofree char *bare = g_strconcat("$", name, NULL);
    g_string_replace(text, braced, value, 0);
    /* `$USERNAME` is another variable, but Grid Engine's scripts write `$JOB_ID_$TASK_ID`. */
    size_t length = strlen(bare);
    for (const char *at = text->str; (at = strstr(at, bare));) {
        gssize offset = at - text->str;
        bool is_whole = !g_ascii_isalnum(at[length]);
        if (is_whole)
            g_string_insert(g_string_erase(text, offset, (gssize)length), offset, value);
        at = text->str + offset + (is_whole ? strlen(value) : length);
    }
}

char *job_holds_text(uint32_t holds)
{
    static const char *const names[] = {
        "user", "system", "batch", "dependency", "start time", "suspension", "failed dependency"};
    GString *text = g_string_new(NULL);
    for (size_t bit = 0; bit < G_N_ELEMENTS(names); bit++)
        if (holds & 1U << bit)
            g_string_append_printf(text, "%s%s", text->len ? "," : "", names[bit]);
    return g_string_free(text, false);
}

char *job_held_reason(const Waka__JobStatus *status)
{
    g_autofree char *holds = job_holds_text(status->holds & JOB_ALL_HOLDS);
    if (!*holds)
        return g_strdup(status->note);
    return g_strconcat(holds, " hold", *status->note ? "; " : "", status->note, NULL);
}

const char *node_access_name(Waka__NodeAccess access)
{
    static const char *const names[] = {"", "shared", "singleuser", "singlejob", "singletask"};
    return (unsigned)access < G_N_ELEMENTS(names) ? names[access] : "";
}
