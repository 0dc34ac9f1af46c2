#include "cmd/lib/sim/job_log.h"

#include "proto/base/idioms.h"
#include "proto/base/job_names.h"

static void free_record(void *data)
{
    struct job_record *job_record = data;
    g_free(job_record->name);
    g_array_unref(job_record->starts);
    g_strfreev(job_record->hosts);
    g_free(job_record);
}

struct job_log *job_log_new(void)
{
    struct job_log *job_log = g_new0(struct job_log, 1);
    job_log->records = g_ptr_array_new_with_free_func(free_record);
    job_log->record_of_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    return job_log;
}

void job_log_free(struct job_log *job_log)
{
    g_hash_table_unref(job_log->record_of_id);
    g_ptr_array_unref(job_log->records);
    g_free(job_log);
}

/* A member, whenever it is made, runs for as long as was said of its array. */
static struct job_record *open_record(struct job_log *job_log, uint64_t id)
{
    if (!job_log_find(job_log, id)) {
        const struct job_record *array = job_log_find(job_log, job_number(id));
        struct job_record *job_record =
            new_struct(struct job_record, .id = id, .name = g_strdup(""),
                       .runs_s = array ? array->runs_s : job_log->runs_s,
                       .starts = g_array_new(FALSE, FALSE, sizeof(int64_t)));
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
        job_record->hosts = job_record->hosts ?: hosts_of(after);
    }
}

void job_log_see(struct job_log *job_log, const struct model *model, struct key key,
                 const void *record, int64_t now_s)
{
    static const Waka__JobStatus submitted = WAKA__JOB_STATUS__INIT;
    if (record && key.table == TABLE(JOB_SPEC)) {
        struct job_record *job_record = open_record(job_log, key.number);
        g_free(job_record->name);
        g_autoptr(Arena) arena = arena_new();
        job_record->name = g_strdup(job_name(arena, key.number, record));
    } else if (record && key.table == TABLE(JOB_STATUS)) {
        see_status(job_log, open_record(job_log, key.number),
                   model_record(model, key) ?: &submitted, record, now_s);
    }
}
