#include "cmd/lib/sim/invariants.h"

#include <inttypes.h>

#include "cmd/lib/sim/check_allocations.h"
#include "cmd/lib/sim/check_limits.h"
#include "cmd/lib/sim/check_resources.h"
#include "cmd/lib/sim/queue_snapshot.h"
#include "proto/base/idioms.h"

struct invariants {
    struct allocation_checker *allocations;
    GHashTable *spent_ids; /* Of jobs that have started or ended. */
    bool disturbed; /* Since the last idle pass, something happened that may move any booking. */
    /* Of the entry being applied. */
    struct queue_snapshot *queue_snapshot; /* NULL unless it is a whole plan for a known queue. */
    GArray *started, *resumed;             /* Job ids. */
    GHashTable *changed;                   /* Reservation ids. */
    GHashTable *explained;                 /* Those whose history changed. */
    GError *breach;
};

static void clear_checker(void *data)
{
    struct invariants *checker = data;
    g_clear_pointer(&checker->queue_snapshot, queue_snapshot_free);
    g_clear_error(&checker->breach);
}

struct invariants *invariants_new(struct arena *arena)
{
    struct invariants *checker = arena_array(arena, struct invariants, 1);
    checker->allocations = allocation_checker_new(arena);
    checker->spent_ids = arena_table(arena, NULL, NULL);
    checker->started = arena_items(arena, uint64_t);
    checker->resumed = arena_items(arena, uint64_t);
    checker->changed = arena_table_full(arena, g_str_hash, g_str_equal, g_free, NULL);
    checker->explained = arena_table_full(arena, g_str_hash, g_str_equal, g_free, NULL);
    return arena_keep(arena, checker, clear_checker);
}

static void see_spec(struct invariants *checker, uint64_t id)
{
    if (g_hash_table_contains(checker->spent_ids, GSIZE_TO_POINTER(id)) && !checker->breach)
        (void)fail(&checker->breach, FAILED, "job id %" PRIu64 " is used twice", id);
}

static void see_status(struct invariants *checker, uint64_t id, const Waka__JobStatus *before,
                       const Waka__JobStatus *after)
{
    if (after->attempt || after->ended_s)
        g_hash_table_add(checker->spent_ids, GSIZE_TO_POINTER(id));
    if (after->state != STATE(RUNNING))
        return;
    if (!before || after->attempt > before->attempt)
        g_array_append_val(checker->started, id);
    else if (before->state == STATE(SUSPENDED))
        g_array_append_val(checker->resumed, id);
    else if (before->state != STATE(RUNNING) && !checker->breach)
        (void)fail(&checker->breach, FAILED, "attempt %u of job %s starts twice", after->attempt,
                   job_label(id).text);
}

static bool disturbs(const struct model *model, struct key key)
{
    return key.table == TABLE(CONFIG) || key.table == TABLE(NODE) ||
           key.table == TABLE(RESERVATION) || key.table == TABLE(OUTSIDE_USE) ||
           (key.table == TABLE(JOB_SPEC) && model_record(model, key));
}

void invariants_see(struct invariants *checker, const struct model *model, struct key key,
                    const void *record)
{
    checker->disturbed |= disturbs(model, key);
    allocation_checker_see(checker->allocations, model, key, record);
    if (key.table == TABLE(JOB_SPEC) && record && !model_record(model, key) &&
        !job_is_member(key.number))
        see_spec(checker, key.number);
    else if (key.table == TABLE(JOB_STATUS) && record)
        see_status(checker, key.number, model_record(model, key), record);
    else if (key.table == TABLE(RESERVATION))
        g_hash_table_add(checker->changed, g_strdup(key.name));
    else if (key.table == TABLE(RESERVATION_HISTORY) && record)
        g_hash_table_add(checker->explained, g_strdup(key.name));
}

static bool check_causes(const struct invariants *checker, GError **error)
{
    GHashTableIter changed;
    g_hash_table_iter_init(&changed, checker->changed);
    for (void *id; g_hash_table_iter_next(&changed, &id, NULL);)
        if (!g_hash_table_contains(checker->explained, id))
            return fail(error, FAILED, "reservation %s changed with no recorded cause", (char *)id);
    return true;
}

static bool check_runs(const struct invariants *checker, const struct model *model,
                       struct moment moment, bool planned, GError **error)
{
    for (unsigned i = 0; i < checker->started->len; i++) {
        const struct job *job = model_job(model, g_array_index(checker->started, uint64_t, i));
        if (!check_capacity(model, job, error) ||
            (planned && !check_outside_use(model, job, error)) ||
            (planned && !check_admission(model, job, moment, error)) ||
            (planned && !check_limits(model, job, moment.now_s, error)))
            return false;
    }
    for (unsigned i = 0; i < checker->resumed->len; i++)
        if (!check_capacity(model, model_job(model, g_array_index(checker->resumed, uint64_t, i)),
                            error))
            return false;
    return true;
}

static bool report(struct invariants *checker, GError **error)
{
    g_prefix_error(&checker->breach, "an invariant is broken: ");
    return !checker->breach || fail_with(error, checker->breach);
}

bool invariants_see_queue(struct invariants *checker, const struct model *model,
                          struct moment moment, const Waka__WaitingPage *page, bool has_plan,
                          GError **error)
{
    g_autoptr(QueueSnapshot) queue_snapshot = queue_snapshot_new(model, page);
    if (has_plan) {
        checker->queue_snapshot = g_steal_pointer(&queue_snapshot);
        return true;
    }
    checker->disturbed = false;
    check_reasons(queue_snapshot, model, moment.now_s, &checker->breach);
    return report(checker, error);
}

void invariants_see_plan_cut(struct invariants *checker)
{
    g_clear_pointer(&checker->queue_snapshot, queue_snapshot_free);
}

void invariants_see_backup(struct invariants *checker)
{
    allocation_checker_save(checker->allocations);
}

void invariants_see_restore(struct invariants *checker)
{
    allocation_checker_go_back(checker->allocations);
    g_hash_table_remove_all(checker->spent_ids);
    checker->disturbed = true;
}

bool invariants_check(struct invariants *checker, const struct model *model, struct moment moment,
                      bool planned, GError **error)
{
    g_autoptr(QueueSnapshot) queue_snapshot = g_steal_pointer(&checker->queue_snapshot);
    /* Until every node has been heard, the records may have runs that are long over. */
    if (model->cluster->recovery)
        g_array_set_size(checker->started, 0);
    if (!checker->breach && check_causes(checker, &checker->breach) &&
        check_runs(checker, model, moment, planned, &checker->breach) && queue_snapshot)
        check_overtaking(queue_snapshot, model, moment.now_s, !checker->disturbed,
                         &checker->breach);
    checker->disturbed |= checker->started->len && !queue_snapshot;
    allocation_checker_check(checker->allocations, model, moment.now_s,
                             checker->breach ? NULL : &checker->breach);
    g_array_set_size(checker->started, 0);
    g_array_set_size(checker->resumed, 0);
    g_hash_table_remove_all(checker->changed);
    g_hash_table_remove_all(checker->explained);
    return report(checker, error);
}
