/* `waka queue`: the waiting jobs in the order in which the scheduler takes them. */
#include <inttypes.h>

#include "cmd/lib/commands/native/queue/queue.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "proto/base/job_names.h"
#include "sched/model/job.h"

enum {
    SHOWN_DEFAULT = 50,
    SHOWN_MAX = 10000
};

static int compare_ranks(const void *left_place, const void *right_place)
{
    const Waka__Waiting *left = *(const Waka__Waiting *const *)left_place;
    const Waka__Waiting *right = *(const Waka__Waiting *const *)right_place;
    return COMPARE(left->rank, right->rank) ?: job_id_compare(left->job, right->job);
}

static void add_value(void *key, void *value, void *array)
{
    g_ptr_array_add(array, value);
}

/* Waka__Waiting pointers. Without a filter no job need be fetched. */
static GPtrArray *fetch_ranked(struct cli *cli, const Waka__ListJobs *filter, GError **error)
{
    struct queue_view view;
    if (!queue_fetch(cli, &view, error))
        return NULL;
    GPtrArray *ranked = arena_list(cli->arena);
    if (*filter->user || *filter->queue) {
        const GPtrArray *jobs = cli_list_jobs(cli, filter, error);
        if (!jobs)
            return NULL;
        for_each_pointer (const Waka__Job, job, jobs) {
            void *waiting = g_hash_table_lookup(view.waiting, &job->id);
            if (waiting)
                g_ptr_array_add(ranked, waiting);
        }
    } else {
        g_hash_table_foreach(view.waiting, add_value, ranked);
    }
    g_ptr_array_sort(ranked, compare_ranks);
    return ranked;
}

/* Waka__Job pointers, by a pointer to the id. */
static GHashTable *fetch_jobs(struct cli *cli, const GPtrArray *ranked, GError **error)
{
    GHashTable *by_id = arena_table(cli->arena, g_int64_hash, g_int64_equal);
    if (!ranked->len)
        return by_id;
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    for_each_pointer (const Waka__Waiting, waiting, ranked)
        arena_append(cli->arena, &filter, ids, waiting->job);
    const GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    for_each_pointer (Waka__Job, job, jobs)
        g_hash_table_insert(by_id, &job->id, job);
    return jobs ? by_id : NULL;
}

static json_t *waiting_json(struct cli *cli, const Waka__Waiting *waiting, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    return json_pack(
        "{sI ss ss ss ss ss sI sI sI sI so ss}", "rank", (json_int_t)waiting->rank, "id",
        job_label(job->id).text, "name", job_name(cli->arena, job->id, spec), "user", spec->user,
        "class", spec->queue, "state", job_phase_name(job_phase(job->status)), "procs",
        (json_int_t)job_size(spec).procs, "walltime_s", (json_int_t)spec->walltime_s, "priority",
        (json_int_t)waiting->priority, "submitted_s", (json_int_t)spec->submitted_s, "start_s",
        json_if_set(waiting->expected_start_s), "reason", waiting->text);
}

static void add_row(struct cli *cli, struct table *table, const Waka__Waiting *waiting,
                    const Waka__Job *job)
{
    table_cell(table, "%u", waiting->rank);
    table_cell(table, "%s", job_label(job->id).text);
    table_cell(table, "%s", job_name(cli->arena, job->id, job->spec));
    table_cell(table, "%s", job->spec->user);
    table_cell(table, "%" PRIu64, job_size(job->spec).procs);
    table_cell(table, "%s", queue_duration(cli, job->spec->walltime_s));
    table_cell(table, "%" PRId64, waiting->priority);
    table_cell(table, "%s", waiting->text);
}

/* A job that has ended since it was ranked is left out. */
static void print_jobs(struct cli *cli, const GPtrArray *ranked, GHashTable *jobs, unsigned total)
{
    json_auto_t *list = json_array();
    struct table *table = table_new(cli, ">RANK >ID ~NAME USER >PROCS >LIMIT >PRIORITY ~REASON");
    for_each_pointer (const Waka__Waiting, waiting, ranked) {
        const Waka__Job *job = g_hash_table_lookup(jobs, &waiting->job);
        if (job && cli->json)
            json_array_append_new(list, waiting_json(cli, waiting, job));
        else if (job)
            add_row(cli, table, waiting, job);
    }
    if (cli->json) {
        cli_print_json(cli, json_pack("{si sO}", "total", total, "jobs", list));
        return;
    }
    if (ranked->len)
        table_print(table);
    if (!total)
        cli_print(cli, "No job is waiting.\n");
    else if (ranked->len < total)
        cli_print(cli, "%u of %u are shown; --skip and --count show others.\n", ranked->len, total);
}

bool run_queue(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 skipped = 0, count = SHOWN_DEFAULT;
    if (!option_number(arguments, "skip", 0, G_MAXUINT32, &skipped, error) ||
        !option_number(arguments, "count", 1, SHOWN_MAX, &count, error))
        return false;
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.user = (char *)cli_one_line(cli, option_value(arguments, "user") ?: "");
    filter.queue = (char *)cli_one_line(cli, option_value(arguments, "class") ?: "");
    GPtrArray *ranked = fetch_ranked(cli, &filter, error);
    if (!ranked)
        return false;
    unsigned total = ranked->len;
    g_ptr_array_remove_range(ranked, 0, MIN(skipped, total));
    g_ptr_array_set_size(ranked, (int)MIN(count, ranked->len));
    GHashTable *jobs = fetch_jobs(cli, ranked, error);
    if (jobs)
        print_jobs(cli, ranked, jobs, total);
    return jobs;
}
