#include "sched/model/job_counts.h"

#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/model/array.h"
#include "sched/model/model.h"

struct combination {
    const Waka__JobSpec *credentials; /* A message that has nothing else. */
    int64_t jobs;
    int64_t jobs_in_totals;
};

struct job_counts {
    bool is_kept;
    GHashTable *combinations; /* By their credentials. */
    GHashTable *changed;      /* The set of those whose two numbers differ. */
    GHashTable *totals;       /* Numbers by key; none is 0. */
    unsigned config_changes;  /* The model's, when the totals were begun. */
};

static void free_combination(void *data)
{
    struct combination *combination = data;
    message_unref(combination->credentials);
    g_free(combination);
}

static gboolean equal_combinations(const void *left_spec, const void *right_spec)
{
    const Waka__JobSpec *left = left_spec, *right = right_spec;
    size_t count = left->classes ? left->classes->n_choices : 0;
    if (!job_equal_credentials(left, right) ||
        count != (right->classes ? right->classes->n_choices : 0))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!g_str_equal(left->classes->choices[i]->queue, right->classes->choices[i]->queue) ||
            !g_str_equal(left->classes->choices[i]->qos, right->classes->choices[i]->qos))
            return false;
    return true;
}

struct job_counts *job_counts_new(struct arena *arena)
{
    struct job_counts *counts = arena_array(arena, struct job_counts, 1);
    counts->combinations =
        arena_table_full(arena, job_hash_credentials, equal_combinations, NULL, free_combination);
    counts->changed = arena_table(arena, NULL, NULL);
    counts->totals = arena_table_full(arena, g_str_hash, g_str_equal, g_free, NULL);
    return counts;
}

/* Combinations */

static struct combination *add_combination(struct job_counts *counts, const Waka__JobSpec *spec)
{
    Waka__JobSpec credentials = WAKA__JOB_SPEC__INIT;
    credentials.user = spec->user;
    credentials.group = spec->group;
    credentials.n_other_groups = spec->n_other_groups;
    credentials.other_groups = spec->other_groups;
    credentials.account = spec->account;
    credentials.queue = spec->queue;
    credentials.qos = spec->qos;
    credentials.classes = spec->classes;
    struct combination *combination = g_new0(struct combination, 1);
    combination->credentials = message_copy(&credentials);
    g_hash_table_insert(counts->combinations, (void *)combination->credentials, combination);
    return combination;
}

static void count_jobs(struct job_counts *counts, const Waka__JobSpec *spec, int64_t change)
{
    struct combination *combination =
        g_hash_table_lookup(counts->combinations, spec) ?: add_combination(counts, spec);
    combination->jobs += change;
    if (combination->jobs != combination->jobs_in_totals) {
        g_hash_table_add(counts->changed, combination);
        return;
    }
    g_hash_table_remove(counts->changed, combination);
    if (!combination->jobs)
        g_hash_table_remove(counts->combinations, spec);
}

/* An array stands for the members that have not been made, some of which may have been altered. A
 * job that has started has only the class that started it. */
void job_counts_change(struct job_counts *counts, const struct job *job, int change)
{
    if (!counts->is_kept || job_has_ended(job->status))
        return;
    const Waka__ArraySpec *array = job->spec->array;
    const Waka__Ranges *pending = job->status->array ? job->status->array->pending : NULL;
    int64_t usual = array ? ranges_count(pending) : 1;
    for (size_t i = 0; array && i < array->n_exceptions; i++) {
        if (ranges_have(pending, array->exceptions[i]->place)) {
            count_jobs(counts, array->exceptions[i]->spec, change);
            usual--;
        }
    }
    Waka__JobSpec spec = *job->spec;
    if (!array && !job_is_waiting(job->status))
        spec.classes = NULL;
    count_jobs(counts, &spec, change * usual);
}

static void begin_keeping(const struct model *model)
{
    model->job_counts->is_kept = true;
    GTree *const trees[] = {model->queued, model->active, model->arrays};
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++)
        for_each_job (job, trees[i])
            job_counts_change(model->job_counts, job, 1);
}

/* Totals */

static gboolean leave_totals(void *credentials, void *value, void *changed)
{
    struct combination *combination = value;
    combination->jobs_in_totals = 0;
    if (combination->jobs)
        g_hash_table_add(changed, combination);
    return !combination->jobs;
}

static void drop_totals(struct job_counts *counts)
{
    g_hash_table_remove_all(counts->totals);
    g_hash_table_remove_all(counts->changed);
    g_hash_table_foreach_remove(counts->combinations, leave_totals, counts->changed);
}

static void add_to_totals(GHashTable *totals, const GPtrArray *keys, int64_t change)
{
    for (unsigned i = 0; i < keys->len; i++) {
        size_t total = GPOINTER_TO_SIZE(g_hash_table_lookup(totals, keys->pdata[i])) + change;
        if (total)
            g_hash_table_insert(totals, g_strdup(keys->pdata[i]), GSIZE_TO_POINTER(total));
        else
            g_hash_table_remove(totals, keys->pdata[i]);
    }
}

static void update_totals(const struct model *model, job_count_keys *keys_of)
{
    struct job_counts *counts = model->job_counts;
    GHashTableIter changed;
    g_hash_table_iter_init(&changed, counts->changed);
    for (void *item; g_hash_table_iter_next(&changed, &item, NULL);) {
        struct combination *combination = item;
        g_autoptr(GPtrArray) keys = keys_of(model->config, combination->credentials);
        add_to_totals(counts->totals, keys, combination->jobs - combination->jobs_in_totals);
        combination->jobs_in_totals = combination->jobs;
        if (!combination->jobs)
            g_hash_table_remove(counts->combinations, combination->credentials);
    }
    g_hash_table_remove_all(counts->changed);
}

int64_t job_counts_under(const struct model *model, job_count_keys *keys_of, const char *key)
{
    struct job_counts *counts = model->job_counts;
    if (!counts->is_kept)
        begin_keeping(model);
    if (counts->config_changes != model->config_changes)
        drop_totals(counts);
    counts->config_changes = model->config_changes;
    update_totals(model, keys_of);
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(counts->totals, key));
}
