#include "cmd/lib/sim/invariants.h"

#include <inttypes.h>

#include "cmd/lib/sim/check_limits.h"
#include "cmd/lib/sim/check_resources.h"
#include "cmd/lib/sim/queue_snapshot.h"
#include "proto/error.h"

struct invariants {
    GHashTable *spent_ids; /* Of jobs that have started or ended. */
    bool disturbed; /* Since the last idle pass, something happened that may move any booking. */
    /* Of the entry being applied. */
    struct queue_snapshot *queue_snapshot; /* NULL unless it is a whole plan for a known queue. */
    GArray *started, *resumed;             /* Job ids. */
    GHashTable *changed;                   /* Reservation ids. */
    GHashTable *explained;                 /* Those whose history changed. */
    GError *breach;
};

struct invariants *invariants_new(void)
{
    struct invariants *invariants = g_new0(struct invariants, 1);
    invariants->spent_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    invariants->started = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    invariants->resumed = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    invariants->changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    invariants->explained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return invariants;
}

void invariants_free(struct invariants *invariants)
{
    g_hash_table_unref(invariants->spent_ids);
    g_array_unref(invariants->started);
    g_array_unref(invariants->resumed);
    g_hash_table_unref(invariants->changed);
    g_hash_table_unref(invariants->explained);
    g_clear_pointer(&invariants->queue_snapshot, queue_snapshot_free);
    g_clear_error(&invariants->breach);
    g_free(invariants);
}

static void see_spec(struct invariants *invariants, uint64_t id)
{
    if (g_hash_table_contains(invariants->spent_ids, &id) && !invariants->breach)
        (void)fail(&invariants->breach, FAILED, "job id %" PRIu64 " is used twice", id);
}

static void see_status(struct invariants *invariants, uint64_t id, const Waka__JobStatus *before,
                       const Waka__JobStatus *after)
{
    if (after->attempt || after->ended_s)
        g_hash_table_add(invariants->spent_ids, g_memdup2(&id, sizeof id));
    if (after->state != STATE(RUNNING))
        return;
    if (!before || after->attempt > before->attempt)
        g_array_append_val(invariants->started, id);
    else if (before->state == STATE(SUSPENDED))
        g_array_append_val(invariants->resumed, id);
    else if (before->state != STATE(RUNNING) && !invariants->breach)
        (void)fail(&invariants->breach, FAILED, "attempt %u of job %s starts twice", after->attempt,
                   job_label(id).text);
}

static bool disturbs(const struct model *model, struct key key)
{
    return key.table == WAKA__TABLE__TABLE_CONFIG || key.table == WAKA__TABLE__TABLE_NODE ||
           key.table == WAKA__TABLE__TABLE_RESERVATION ||
           (key.table == WAKA__TABLE__TABLE_JOB_SPEC && model_record(model, key));
}

void invariants_see(struct invariants *invariants, const struct model *model, struct key key,
                    const void *record)
{
    invariants->disturbed |= disturbs(model, key);
    if (key.table == WAKA__TABLE__TABLE_JOB_SPEC && record && !model_record(model, key) &&
        !job_is_member(key.number))
        see_spec(invariants, key.number);
    else if (key.table == WAKA__TABLE__TABLE_JOB_STATUS && record)
        see_status(invariants, key.number, model_record(model, key), record);
    else if (key.table == WAKA__TABLE__TABLE_RESERVATION)
        g_hash_table_add(invariants->changed, g_strdup(key.name));
    else if (key.table == WAKA__TABLE__TABLE_RESERVATION_HISTORY && record)
        g_hash_table_add(invariants->explained, g_strdup(key.name));
}

static bool check_causes(const struct invariants *invariants, GError **error)
{
    GHashTableIter changed;
    g_hash_table_iter_init(&changed, invariants->changed);
    for (void *id; g_hash_table_iter_next(&changed, &id, NULL);)
        if (!g_hash_table_contains(invariants->explained, id))
            return fail(error, FAILED, "reservation %s changed with no recorded cause", (char *)id);
    return true;
}

static bool check_runs(const struct invariants *invariants, const struct model *model,
                       struct moment moment, bool planned, GError **error)
{
    for (unsigned i = 0; i < invariants->started->len; i++) {
        const struct job *job = model_job(model, g_array_index(invariants->started, uint64_t, i));
        if (!check_capacity(model, job, error) ||
            (planned && !check_admission(model, job, moment, error)) ||
            (planned && !check_limits(model, job, moment.now_s, error)))
            return false;
    }
    for (unsigned i = 0; i < invariants->resumed->len; i++)
        if (!check_capacity(
                model, model_job(model, g_array_index(invariants->resumed, uint64_t, i)), error))
            return false;
    return true;
}

static bool report(struct invariants *invariants, GError **error)
{
    if (!invariants->breach)
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&invariants->breach),
                               "an invariant is broken: ");
    return false;
}

bool invariants_see_queue(struct invariants *invariants, const struct model *model,
                          struct moment moment, const Waka__WaitingPage *page, bool has_plan,
                          GError **error)
{
    g_autoptr(QueueSnapshot) queue_snapshot = queue_snapshot_new(model, page);
    if (has_plan) {
        invariants->queue_snapshot = g_steal_pointer(&queue_snapshot);
        return true;
    }
    invariants->disturbed = false;
    check_reasons(queue_snapshot, model, moment.now_s, &invariants->breach);
    return report(invariants, error);
}

void invariants_see_plan_cut(struct invariants *invariants)
{
    g_clear_pointer(&invariants->queue_snapshot, queue_snapshot_free);
}

bool invariants_check(struct invariants *invariants, const struct model *model,
                      struct moment moment, bool planned, GError **error)
{
    g_autoptr(QueueSnapshot) queue_snapshot = g_steal_pointer(&invariants->queue_snapshot);
    if (!invariants->breach && check_causes(invariants, &invariants->breach) &&
        check_runs(invariants, model, moment, planned, &invariants->breach) && queue_snapshot)
        check_overtaking(queue_snapshot, model, moment.now_s, !invariants->disturbed,
                         &invariants->breach);
    invariants->disturbed |= invariants->started->len && !queue_snapshot;
    g_array_set_size(invariants->started, 0);
    g_array_set_size(invariants->resumed, 0);
    g_hash_table_remove_all(invariants->changed);
    g_hash_table_remove_all(invariants->explained);
    return report(invariants, error);
}
