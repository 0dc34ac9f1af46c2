#include "cmd/wakad/http/class_metrics.h"

#include <inttypes.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/array.h"
#include "sched/model/job.h"

enum {
    JOBS_PER_SLICE = 20000
};

static const int64_t wait_bounds_s[] = {10,    60,    300,   900,    3600,
                                        14400, 43200, 86400, 259200, 604800};

struct class_count {
    uint64_t jobs[PHASES];
    uint64_t procs_used;
    int64_t longest_wait_s;
};

struct class_figures {
    char *name;
    struct class_count shown, counting;
    uint64_t waits, waits_within[G_N_ELEMENTS(wait_bounds_s)], waited_s;
};

struct class_metrics {
    GTree *classes;      /* Of struct class_figures, by name. */
    uint64_t counted_id; /* The last job of a count that is under way, or 0. */
    bool has_count;      /* One has been finished. */
};

/* By name: the first after `last`, which may be NULL. */
static struct class_figures *next_class(const struct class_metrics *metrics,
                                        const struct class_figures *last)
{
    GTreeNode *next = last ? g_tree_upper_bound(metrics->classes, last->name)
                           : g_tree_node_first(metrics->classes);
    return next ? g_tree_node_value(next) : NULL;
}

struct class_metrics *class_metrics_new(struct arena *arena)
{
    return arena_struct(arena, struct class_metrics,
                        arena_tree(arena, compare_texts, g_free, g_free));
}

/* Only the configuration can add a value to the label, and only up to the limit. */
static struct class_figures *figures_of(struct class_metrics *metrics, const struct model *model,
                                        const char *name)
{
    struct class_figures *figures = g_tree_lookup(metrics->classes, name);
    if (figures)
        return figures;
    bool is_configured = g_hash_table_contains(model->config->credentials[CREDENTIAL_CLASS], name);
    if (!g_str_equal(name, DEFAULT_CLASS) &&
        (!is_configured || g_tree_nnodes(metrics->classes) >= LABEL_VALUES_MAX))
        name = OTHER_LABEL_VALUE;
    if (!(figures = g_tree_lookup(metrics->classes, name))) {
        figures = new_struct(struct class_figures, g_strdup(name));
        g_tree_insert(metrics->classes, figures->name, figures);
    }
    return figures;
}

static int64_t wait_until_s(const struct job *job, int64_t time_s)
{
    return MAX(time_s - job->spec->submitted_s - job->status->held_s, 0);
}

void class_metrics_see_start(struct class_metrics *metrics, const struct model *model,
                             const struct job *job)
{
    if (job->status->attempt != 1)
        return;
    struct class_figures *figures = figures_of(metrics, model, job->spec->queue);
    int64_t wait_s = wait_until_s(job, job->status->started_s);
    figures->waits++;
    figures->waited_s += wait_s;
    for (size_t i = 0; i < G_N_ELEMENTS(wait_bounds_s); i++)
        figures->waits_within[i] += wait_s <= wait_bounds_s[i];
}

/* Counting */

/* An array counts its members, whether they are jobs yet or not. */
static void count_job(struct class_count *count, const struct job *job, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    if (status->array) {
        array_tally(status, count->jobs);
        return;
    }
    enum job_phase phase = job_phase(status);
    count->jobs[phase] += !job_is_member(job->id);
    if (phase == PHASE_QUEUED && !status->attempt)
        count->longest_wait_s = MAX(count->longest_wait_s, wait_until_s(job, now_s));
    for (size_t i = 0; status->state == STATE(RUNNING) && i < status->n_shares; i++)
        count->procs_used += status->shares[i]->resources->procs;
}

static void count_slice(struct class_metrics *metrics, const struct model *model, int64_t now_s)
{
    unsigned visits = 0;
    for_each_job_from (job, jobs_after(model->jobs, metrics->counted_id)) {
        if (visits++ == JOBS_PER_SLICE)
            return;
        if (!job_has_ended(job->status))
            count_job(&figures_of(metrics, model, job->spec->queue)->counting, job, now_s);
        metrics->counted_id = job->id;
    }
    metrics->counted_id = 0;
    metrics->has_count = true;
    for (struct class_figures *class = NULL; (class = next_class(metrics, class));) {
        class->shown = class->counting;
        class->counting = (struct class_count){0};
    }
}

void class_metrics_tick(struct class_metrics *metrics, const struct model *model, int64_t now_s)
{
    if (metrics->counted_id)
        count_slice(metrics, model, now_s);
}

/* Exposing */

/* So that a class has samples of 0 before it has a job. */
static void add_configured(struct class_metrics *metrics, const struct model *model)
{
    g_autoptr(GList) names = g_list_sort_with_data(
        g_hash_table_get_keys(model->config->credentials[CREDENTIAL_CLASS]), compare_texts, NULL);
    figures_of(metrics, model, DEFAULT_CLASS);
    for (const GList *name = names; name; name = name->next)
        if (!g_str_equal(name->data, DEFAULT_NAME))
            figures_of(metrics, model, name->data);
}

static void expose_count(const struct class_metrics *metrics, struct exposition *out)
{
    exposition_family(out, "class_jobs", "Unfinished jobs and members of arrays.");
    for (struct class_figures *class = NULL; (class = next_class(metrics, class));)
        for (enum job_phase phase = 0; phase < PHASE_COMPLETED; phase++)
            exposition_sample(out, LABELS("class", class->name, "state", job_phase_name(phase)),
                              class->shown.jobs[phase]);
    exposition_family(out, "class_processors_used", "Processors that running jobs hold.");
    for (struct class_figures *class = NULL; (class = next_class(metrics, class));)
        exposition_sample(out, LABELS("class", class->name), class->shown.procs_used);
    exposition_family(out, "class_longest_wait_seconds",
                      "The longest that a queued job has waited for its first start.");
    for (struct class_figures *class = NULL; (class = next_class(metrics, class));)
        exposition_sample(out, LABELS("class", class->name), class->shown.longest_wait_s);
}

static void expose_waits(const struct class_figures *class, struct exposition *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wait_bounds_s); i++) {
        g_autofree char *bound = g_strdup_printf("%" PRId64, wait_bounds_s[i]);
        exposition_part(out, "_bucket", LABELS("class", class->name, "le", bound),
                        class->waits_within[i]);
    }
    exposition_part(out, "_bucket", LABELS("class", class->name, "le", "+Inf"), class->waits);
    exposition_part(out, "_sum", LABELS("class", class->name), class->waited_s);
    exposition_part(out, "_count", LABELS("class", class->name), class->waits);
}

void class_metrics_expose(struct class_metrics *metrics, const struct model *model, int64_t now_s,
                          struct exposition *out)
{
    add_configured(metrics, model);
    count_slice(metrics, model, now_s);
    if (metrics->has_count)
        expose_count(metrics, out);
    exposition_histogram(out, "job_wait_seconds",
                         "From submission to the first start, less time on hold.");
    for (struct class_figures *class = NULL; (class = next_class(metrics, class));)
        expose_waits(class, out);
}
