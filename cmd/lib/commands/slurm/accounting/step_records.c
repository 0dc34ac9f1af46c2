#include "cmd/lib/commands/slurm/accounting/step_records.h"

#include "cmd/lib/commands/native/history/pages.h"
#include "proto/base/compare.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "sched/model/outcome.h"
#include "sched/resource/gres.h"

struct step_reader {
    struct arena *arena;
    GHashTable *records; /* By run_key(). */
};

const char *step_label(struct arena *arena, const Waka__StepRecord *step)
{
    return step->number == BATCH_STEP ? "batch" : arena_printf(arena, "%u", step->number);
}

/* The script */

static Waka__StepUsage *usage_of_script(struct arena *arena, const Waka__PastRun *run,
                                        const GPtrArray *steps)
{
    Waka__StepUsage *usage = arena_message(arena, waka__step_usage);
    usage->user_ms = run->usage->cpu_ms;
    for (unsigned i = 0; i < steps->len; i++) {
        const Waka__StepUsage *used = ((const Waka__StepRecord *)steps->pdata[i])->usage;
        usage->user_ms -= MIN(usage->user_ms, used ? used->user_ms + used->system_ms : 0);
    }
    usage->task_peak_kb = usage->peaks_kb = run->usage->memory_peak_kb;
    usage->peak_node = run->nodes[0];
    return usage;
}

static void end_script(Waka__StepRecord *step, const Waka__PastRun *run)
{
    Waka__Outcome outcome = past_run_outcome(run);
    bool was_stopped = outcome != OUTCOME(SUCCEEDED) && outcome != OUTCOME(FAILED) &&
                       outcome != OUTCOME(OUT_OF_MEMORY);
    step->ended_s = run->ended_s;
    step->outcome = was_stopped ? OUTCOME(CANCELLED) : outcome;
    step->exit_status =
        was_stopped && run->exit_status <= 0 ? JOB_CANCELLED_STATUS : run->exit_status;
}

Waka__StepRecord *batch_step_of(struct arena *arena, const struct sacct_record *record,
                                const GPtrArray *steps)
{
    const Waka__PastRun *run = record->run;
    if (!run->n_nodes || (run->spec && run->spec->launch && run->spec->launch->interactive))
        return NULL;
    const Waka__Resources *first = run->n_node_resources ? run->node_resources[0] : NULL;
    Waka__StepRecord *step = arena_message(arena, waka__step_record);
    step->number = BATCH_STEP;
    step->name = "batch";
    step->started_s = run->started_s;
    step->nodes = run->nodes[0];
    step->node_count = step->tasks = 1;
    step->procs = first ? first->procs : run->procs / run->n_nodes;
    step->gpus = first ? gres_count_in(first, GRES_GPUS) : run->gpus / run->n_nodes;
    step->memory_mb = first ? first->memory_mb : run->memory_mb / run->n_nodes;
    step->usage = run->usage ? usage_of_script(arena, run, steps) : NULL;
    if (!record->is_live)
        end_script(step, run);
    return step;
}

/* The others */

static char *run_key(uint64_t job, uint32_t attempt)
{
    return g_strdup_printf("%s.%u", job_label(job).text, attempt);
}

static void add_steps(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    const struct step_reader *reader = data;
    for (size_t i = 0; i < page->n_steps; i++) {
        g_autofree char *key = run_key(page->steps[i]->job, page->steps[i]->attempt);
        const struct sacct_record *record = g_hash_table_lookup(reader->records, key);
        if (record)
            g_ptr_array_add(record->steps, arena_hold(reader->arena, message_copy(page->steps[i])));
    }
}

static int compare_steps(const void *left_step, const void *right_step)
{
    const Waka__StepRecord *left = *(void **)left_step, *right = *(void **)right_step;
    return COMPARE(left->number, right->number) ?: COMPARE(left->ended_s, right->ended_s);
}

/* A step is recorded as it starts and as it ends, and either may be repeated. */
static void keep_last_of_each(GPtrArray *steps)
{
    g_ptr_array_sort(steps, compare_steps);
    unsigned kept = 0;
    for (unsigned i = 0; i < steps->len; i++) {
        const Waka__StepRecord *step = steps->pdata[i];
        kept -= kept && ((const Waka__StepRecord *)steps->pdata[kept - 1])->number == step->number;
        steps->pdata[kept++] = steps->pdata[i];
    }
    g_ptr_array_set_size(steps, (int)kept);
}

static void finish_steps(struct arena *arena, const struct sacct_record *record)
{
    keep_last_of_each(record->steps);
    for (unsigned i = 0; !record->is_live && i < record->steps->len; i++) {
        Waka__StepRecord *step = record->steps->pdata[i];
        if (step->ended_s)
            continue;
        step->ended_s = MAX(record->run->ended_s, step->started_s);
        step->outcome = OUTCOME(CANCELLED);
        step->exit_status = JOB_CANCELLED_STATUS;
    }
    Waka__StepRecord *batch = batch_step_of(arena, record, record->steps);
    if (batch)
        g_ptr_array_insert(record->steps, 0, batch);
}

bool step_records_read(struct cli *cli, const GPtrArray *records, GError **error)
{
    g_autoptr(GHashTable) by_run = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < records->len; i++) {
        struct sacct_record *record = records->pdata[i];
        record->steps = arena_list(cli->arena);

        if (!record->run->n_nodes)
            continue;
        g_hash_table_insert(by_run, run_key(record->run->job, record->run->attempt), record);
        g_array_append_val(ids, record->run->job);
    }
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, steps, &query);
    struct step_reader reader = {cli->arena, by_run};
    if (ids->len && (!query_reach_present(cli, &query, error) ||
                     !query_pages_of_jobs(cli, &request, &query, ids, add_steps, &reader, error)))
        return false;
    for (unsigned i = 0; i < records->len; i++)
        finish_steps(cli->arena, records->pdata[i]);
    return true;
}
