#include "cmd/lib/commands/native/history/usage_report.h"

#include <string.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/text/hostlist.h"

/* One run, or its part in one month, on its way to the lines. */
struct usage_entry {
    struct usage_report *report;
    const Waka__PastRun *run;
    const char *month;
    bool has_wait;
};

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

void usage_report_begin(struct usage_report *report, struct arena *arena)
{
    report->arena = arena;
    report->lines = arena_list(arena);
    report->line_of_key = arena_table(arena, g_str_hash, g_str_equal);
    report->key = arena_keep(arena, g_string_new(NULL), free_string);
}

/* The key is the names and then the path, with a newline after each. */
static struct usage_line *line_for(struct usage_report *report, const char *const *names,
                                   char *const *parents, size_t depth)
{
    GString *key = g_string_truncate(report->key, 0);
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        if (report->by[i])
            g_string_append_c(g_string_append(key, names[i]), '\n');
    size_t path_at = key->len;
    for (size_t i = 0; report->is_tree && i <= depth; i++)
        g_string_append_c(g_string_append(key, i < depth ? parents[i] : names[BY_ACCOUNT]), '\n');
    struct usage_line *line = g_hash_table_lookup(report->line_of_key, key->str);
    if (line)
        return line;

    char *own_key = arena_substring(report->arena, key->str, key->len);
    line = arena_array(report->arena, struct usage_line, 1);
    line->path = own_key + path_at;
    line->depth = depth;
    line->parent = depth ? arena_printf(report->arena, "%s", parents[depth - 1]) : "";
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        line->names[i] = report->by[i] ? arena_printf(report->arena, "%s", names[i]) : NULL;
    g_hash_table_insert(report->line_of_key, own_key, line);
    g_ptr_array_add(report->lines, line);
    return line;
}

static void add_to_line(const struct usage_entry *entry, const struct run_part *part,
                        struct usage_line *line)
{
    for (int measure = 0; measure < RUN_MEASURES; measure++)
        line->amounts[measure] += part->amounts[measure];
    if (line->last_run == entry->report->run_count)
        return;
    line->last_run = entry->report->run_count;
    line->runs++;
    if (!entry->has_wait)
        return;
    int64_t wait_s = MAX(entry->run->started_s - entry->run->submitted_s - entry->run->held_s, 0);
    line->waits++;
    line->wait_total_s += wait_s;
    line->wait_max_s = MAX(line->wait_max_s, wait_s);
}

/* The place of the report's top account among those above the run's own. */
static size_t first_parent(const struct usage_report *report, const Waka__PastRun *run)
{
    size_t first = report->is_tree ? 0 : run->n_parent_accounts;
    while (*report->top_account && first < run->n_parent_accounts &&
           !g_str_equal(run->parent_accounts[first], report->top_account))
        first++;
    return first;
}

static void add_part(void *data, const struct run_part *part)
{
    const struct usage_entry *entry = data;
    struct usage_report *report = entry->report;
    const Waka__PastRun *run = entry->run;
    if (report->nodes && !hostlist_matches(report->nodes, part->node))
        return;
    const char *names[USAGE_DIMENSIONS] = {
        [BY_MONTH] = entry->month,      [BY_USER] = run->user, [BY_GROUP] = run->group,
        [BY_CLASS] = run->queue,        [BY_QOS] = run->qos,   [BY_NODE] = part->node,
        [BY_GPU_TYPE] = part->gpu_type,
    };
    size_t first = first_parent(report, run);
    for (size_t level = first; level <= run->n_parent_accounts; level++) {
        names[BY_ACCOUNT] =
            level < run->n_parent_accounts ? run->parent_accounts[level] : run->account;
        char *const *parents = level > first ? run->parent_accounts + first : NULL;
        add_to_line(entry, part, line_for(report, names, parents, level - first));
    }
}

/* A later run of a job has no wait that history could tell from the runs before it. */
static void add_period(struct usage_report *report, const Waka__PastRun *run, struct run_part part,
                       bool has_start)
{
    struct usage_entry entry = {report, run, report->month.name, has_start && run->attempt == 1};
    if (report->by[BY_NODE] || report->by[BY_GPU_TYPE] || report->nodes)
        run_part_split_by_place(run, &part, add_part, &entry);
    else
        add_part(&entry, &part);
}

void usage_report_add(struct usage_report *report, const Waka__PastRun *run)
{
    if (!run->attempt)
        return;
    report->run_count++;
    if (!report->splits_runs) {
        add_period(report, run, run_part_whole(run), true);
        return;
    }
    int64_t end_s = MIN(MAX(run->ended_s, run->started_s + 1), report->until_s);
    for (int64_t at_s = MAX(run->started_s, report->since_s); at_s < end_s;
         at_s = report->month.end_s) {
        if (at_s < report->month.start_s || at_s >= report->month.end_s)
            report->month = month_at(at_s, 0, report->zone);
        add_period(report, run, run_part_between(run, at_s, MIN(end_s, report->month.end_s)),
                   at_s == run->started_s);
    }
}

static int compare_lines(const void *left_line, const void *right_line)
{
    const struct usage_line *left = *(const struct usage_line *const *)left_line;
    const struct usage_line *right = *(const struct usage_line *const *)right_line;
    int order = g_strcmp0(left->names[BY_MONTH], right->names[BY_MONTH])
                    ?: strcmp(left->path, right->path)
                           ?: COMPARE(right->amounts[RUN_PROC_S], left->amounts[RUN_PROC_S]);
    for (int i = 0; !order && i < USAGE_DIMENSIONS; i++)
        order = g_strcmp0(left->names[i], right->names[i]);
    return order;
}

void usage_report_sort(struct usage_report *report)
{
    g_ptr_array_sort(report->lines, compare_lines);
}
