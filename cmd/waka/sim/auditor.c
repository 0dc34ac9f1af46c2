#include "cmd/waka/sim/auditor.h"

#include <inttypes.h>

#include "cmd/waka/sim/lineup.h"
#include "cmd/waka/sim/overdraft.h"
#include "cmd/waka/sim/trespass.h"
#include "proto/error.h"

struct auditor {
    GHashTable *spent_ids; /* Of jobs that have started or ended. */
    bool disturbed; /* Since the last idle pass, something happened that may move any booking. */
    /* Of the entry being applied. */
    struct lineup *lineup;     /* NULL unless it is a whole plan for a known queue. */
    GArray *started, *resumed; /* Job ids. */
    GHashTable *changed;       /* Reservation ids. */
    GHashTable *explained;     /* Those whose history changed. */
    GError *breach;
};

struct auditor *auditor_new(void)
{
    struct auditor *auditor = g_new0(struct auditor, 1);
    auditor->spent_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    auditor->started = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    auditor->resumed = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    auditor->changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    auditor->explained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return auditor;
}

void auditor_free(struct auditor *auditor)
{
    g_hash_table_unref(auditor->spent_ids);
    g_array_unref(auditor->started);
    g_array_unref(auditor->resumed);
    g_hash_table_unref(auditor->changed);
    g_hash_table_unref(auditor->explained);
    g_clear_pointer(&auditor->lineup, lineup_free);
    g_clear_error(&auditor->breach);
    g_free(auditor);
}

static void see_spec(struct auditor *auditor, uint64_t id)
{
    if (g_hash_table_contains(auditor->spent_ids, &id) && !auditor->breach)
        (void)fail(&auditor->breach, FAILED, "job id %" PRIu64 " is used twice", id);
}

static void see_status(struct auditor *auditor, uint64_t id, const Waka__JobStatus *before,
                       const Waka__JobStatus *after)
{
    if (after->attempt || after->ended_s)
        g_hash_table_add(auditor->spent_ids, g_memdup2(&id, sizeof id));
    if (after->state != WAKA__JOB_STATE__JOB_STATE_RUNNING)
        return;
    if (!before || after->attempt > before->attempt)
        g_array_append_val(auditor->started, id);
    else if (before->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        g_array_append_val(auditor->resumed, id);
    else if (before->state != WAKA__JOB_STATE__JOB_STATE_RUNNING && !auditor->breach)
        (void)fail(&auditor->breach, FAILED, "attempt %u of job %s starts twice", after->attempt,
                   job_label(id).text);
}

static bool disturbs(const struct model *model, struct key key)
{
    return key.table == WAKA__TABLE__TABLE_CONFIG || key.table == WAKA__TABLE__TABLE_NODE ||
           key.table == WAKA__TABLE__TABLE_RESERVATION ||
           (key.table == WAKA__TABLE__TABLE_JOB_SPEC && model_record(model, key));
}

void auditor_see(struct auditor *auditor, const struct model *model, struct key key,
                 const void *record)
{
    auditor->disturbed |= disturbs(model, key);
    if (key.table == WAKA__TABLE__TABLE_JOB_SPEC && record && !model_record(model, key) &&
        !job_is_member(key.number))
        see_spec(auditor, key.number);
    else if (key.table == WAKA__TABLE__TABLE_JOB_STATUS && record)
        see_status(auditor, key.number, model_record(model, key), record);
    else if (key.table == WAKA__TABLE__TABLE_RESERVATION)
        g_hash_table_add(auditor->changed, g_strdup(key.name));
    else if (key.table == WAKA__TABLE__TABLE_RESERVATION_HISTORY && record)
        g_hash_table_add(auditor->explained, g_strdup(key.name));
}

static bool check_causes(const struct auditor *auditor, GError **error)
{
    GHashTableIter changed;
    g_hash_table_iter_init(&changed, auditor->changed);
    for (void *id; g_hash_table_iter_next(&changed, &id, NULL);)
        if (!g_hash_table_contains(auditor->explained, id))
            return fail(error, FAILED, "reservation %s changed with no recorded cause", (char *)id);
    return true;
}

static bool check_runs(const struct auditor *auditor, const struct model *model,
                       struct moment moment, bool planned, GError **error)
{
    for (unsigned i = 0; i < auditor->started->len; i++) {
        const struct job *job = model_job(model, g_array_index(auditor->started, uint64_t, i));
        if (!check_capacity(model, job, error) ||
            (planned && !check_admission(model, job, moment, error)) ||
            (planned && !check_limits(model, job, moment.now_s, error)))
            return false;
    }
    for (unsigned i = 0; i < auditor->resumed->len; i++)
        if (!check_capacity(model, model_job(model, g_array_index(auditor->resumed, uint64_t, i)),
                            error))
            return false;
    return true;
}

static bool report(struct auditor *auditor, GError **error)
{
    if (!auditor->breach)
        return true;
    g_propagate_prefixed_error(error, g_steal_pointer(&auditor->breach),
                               "an invariant is broken: ");
    return false;
}

bool auditor_see_queue(struct auditor *auditor, const struct model *model, struct moment moment,
                       const Waka__WaitingPage *page, bool has_plan, GError **error)
{
    g_autoptr(Lineup) lineup = lineup_new(model, page);
    if (has_plan) {
        auditor->lineup = g_steal_pointer(&lineup);
        return true;
    }
    auditor->disturbed = false;
    check_reasons(lineup, model, moment.now_s, &auditor->breach);
    return report(auditor, error);
}

void auditor_see_plan_cut(struct auditor *auditor)
{
    g_clear_pointer(&auditor->lineup, lineup_free);
}

bool auditor_check(struct auditor *auditor, const struct model *model, struct moment moment,
                   bool planned, GError **error)
{
    g_autoptr(Lineup) lineup = g_steal_pointer(&auditor->lineup);
    if (!auditor->breach && check_causes(auditor, &auditor->breach) &&
        check_runs(auditor, model, moment, planned, &auditor->breach) && lineup)
        check_overtaking(lineup, model, moment.now_s, !auditor->disturbed, &auditor->breach);
    auditor->disturbed |= auditor->started->len && !lineup;
    g_array_set_size(auditor->started, 0);
    g_array_set_size(auditor->resumed, 0);
    g_hash_table_remove_all(auditor->changed);
    g_hash_table_remove_all(auditor->explained);
    return report(auditor, error);
}
