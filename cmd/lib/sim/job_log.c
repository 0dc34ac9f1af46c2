#include "cmd/lib/sim/job_log.h"

#include "proto/base/idioms.h"
#include "proto/base/job_names.h"

struct job_log *job_log_new(struct arena *arena)
{
    return arena_struct(arena, struct job_log, arena, arena_list(arena),
                        arena_table(arena, g_int64_hash, g_int64_equal));
}

/* A member, whenever it is made, runs for as long as was said of its array. */
static struct job_record *open_record(struct job_log *job_log, uint64_t id)
{
    if (!job_log_find(job_log, id)) {
        const struct job_record *array = job_log_find(job_log, job_number(id));
        struct job_record *job_record = arena_struct(job_log->arena, struct job_record, id, "",
                                                     array ? array->runs_s : job_log->runs_s,
                                                     arena_items(job_log->arena, int64_t));
        g_ptr_array_add(job_log->records, job_record);
        g_hash_table_insert(job_log->record_of_id, &job_record->id, job_record);
    }
    return job_log_find(job_log, id);
}

static char **hosts_of(const Waka__JobStatus *status)
{
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
    for (size_t i = 0; i < status->n_shares; i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            g_strv_builder_add(hosts, status->shares[i]->node);
    return g_strv_builder_end(hosts);
}

static bool is_preempted(const Waka__JobStatus *status)
{
    if (status->stop)
        return status->stop->cause == CAUSE(PREEMPTED);
    return status->state == STATE(SUSPENDED) && status->preempted_by;
}

static void see_status(struct job_log *job_log, struct job_record *job_record,
                       const Waka__JobStatus *before, const Waka__JobStatus *after, int64_t now_s)
{
    job_log->preemptions += is_preempted(after) && !is_preempted(before);
    if (after->state == before->state && after->attempt == before->attempt)
        return;
    if (after->state == STATE(COMPLETED))
        job_record->ended_s = now_s;
    if (after->state == STATE(RUNNING)) {
        g_array_append_val(job_record->starts, now_s);
        job_record->hosts = job_record->hosts ?: arena_words(job_log->arena, hosts_of(after));
    }
}

void job_log_see(struct job_log *job_log, const struct model *model, struct key key,
                 const void *record, int64_t now_s)
{
    static const Waka__JobStatus submitted = WAKA__JOB_STATUS__INIT;
    if (record && key.table == TABLE(JOB_SPEC)) {
        const char *name = job_name(job_log->arena, key.number, record);
        open_record(job_log, key.number)->name = arena_printf(job_log->arena, "%s", name);
    } else if (record && key.table == TABLE(JOB_STATUS)) {
        see_status(job_log, open_record(job_log, key.number),
                   model_record(model, key) ?: &submitted, record, now_s);
    }
}
