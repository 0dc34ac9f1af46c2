#include "sched/policy/usage.h"

#include "proto/base/compare.h"
#include "sched/model/timer.h"
#include "sched/policy/demand.h"
#include "sched/policy/groups.h"

/* More than the time can go back from one leader to the next. */
enum {
    SETBACK_S_MAX = 15
};

#define USAGE_ROWS_MAX 100000

/* What a run used in each second of a span. */
struct usage_stretch {
    int64_t start_s, end_s;
    int64_t procs, equivalents;
    int64_t
        surcharge_ms; /* How far its charge was above that of its processors at the usual rate. */
    double cpu_ms;
};

int64_t usage_window_age(const struct config *config, int64_t at_s, int64_t now_s)
{
    const struct fairshare_settings *settings = &config->fairshare;
    int64_t age = now_s / settings->interval_s - at_s / settings->interval_s;
    return at_s > now_s + SETBACK_S_MAX ? settings->depth : MAX(0, age);
}

int64_t usage_period(const struct config *config, int64_t now_s)
{
    int64_t interval_s = config->fairshare.interval_s;
    return 1 + now_s / interval_s + (now_s + SETBACK_S_MAX) / interval_s;
}

double usage_amount(const struct config *config, const Waka__UsageWindow *window)
{
    switch (config->fairshare.policy) {
    case FAIRSHARE_DEDICATED_PES:
        return (double)window->equivalent_s / PE_SCALE;
    case FAIRSHARE_UTILIZED_PS:
        return window->cpu_ms / 1000.0;
    default:
        return window->processor_s + (double)window->surcharge_ms / RATE_SCALE;
    }
}

static int64_t oldest_counted_s(const struct draft *draft)
{
    const struct fairshare_settings *settings = &draft->model->config->fairshare;
    return (draft->moment.now_s / settings->interval_s - settings->depth + 1) *
           settings->interval_s;
}

static int compare_windows(const void *left, const void *right)
{
    const Waka__UsageWindow *const *first = left, *const *second = right;
    return COMPARE((*first)->start_s, (*second)->start_s);
}

/* A copy of a row, to edit, without the windows that no longer count. */
static Waka__Usage *current_part(struct arena *arena, const struct draft *draft, struct key key)
{
    const struct config *config = draft->model->config;
    const Waka__Usage *row = model_record(draft->model, key);
    Waka__Usage *copy = arena_message(arena, waka__usage);
    for (size_t i = 0; row && i < row->n_windows; i++) {
        if (usage_window_age(config, row->windows[i]->start_s, draft->moment.now_s) >=
            config->fairshare.depth)
            continue;
        *arena_add(arena, copy, windows) = *row->windows[i];
    }
    return copy;
}

static Waka__UsageWindow *window_at(struct arena *arena, Waka__Usage *usage, int64_t start_s)
{
    for (size_t i = 0; i < usage->n_windows; i++)
        if (usage->windows[i]->start_s == start_s)
            return usage->windows[i];

    Waka__UsageWindow *window = arena_add(arena, usage, windows);
    window->start_s = start_s;
    qsort(usage->windows, usage->n_windows, sizeof *usage->windows, compare_windows);
    return window;
}

static void charge_row(struct draft *draft, const char *name, struct usage_stretch stretch)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Usage *usage = current_part(arena, draft, KEY(USAGE, 0, name));
    int64_t interval_s = draft->model->config->fairshare.interval_s;
    int64_t first_s = stretch.start_s - stretch.start_s % interval_s;
    for (int64_t start_s = first_s; start_s < stretch.end_s; start_s += interval_s) {
        int64_t ran_s = MIN(stretch.end_s, start_s + interval_s) - MAX(stretch.start_s, start_s);
        Waka__UsageWindow *window = window_at(arena, usage, start_s);
        window->processor_s += stretch.procs * ran_s;
        window->equivalent_s += stretch.equivalents * ran_s;
        window->surcharge_ms += stretch.surcharge_ms * ran_s;
        window->cpu_ms += (uint64_t)(stretch.cpu_ms * ran_s);
    }
    draft_put(draft, KEY(USAGE, 0, name), usage);
}

/* A user can make up any number of accounts. One that the configuration names always has room. */
static bool has_room_for(const struct model *model, enum credential_kind kind, const char *name,
                         const char *row_name)
{
    return kind != CREDENTIAL_ACCOUNT || model->usage_rows < USAGE_ROWS_MAX ||
           g_hash_table_contains(model->config->credentials[kind], name) ||
           model_record(model, KEY(USAGE, 0, row_name));
}

static void charge_member(struct draft *draft, const Waka__JobSpec *spec,
                          struct usage_stretch stretch)
{
    const struct model *model = draft->model;
    g_autofree char *row_name =
        job_credentials_member_row(account_find(model->config, spec->account), spec->user);
    if (model->usage_rows < USAGE_ROWS_MAX || model_record(model, KEY(USAGE, 0, row_name)))
        charge_row(draft, row_name, stretch);
}

/* The accounts above the job's get nothing here: their usage is summed when it is read, so that it
 * follows an account that moves. */
static void charge_rows(struct draft *draft, const struct job *job, struct usage_stretch stretch)
{
    const struct config *config = draft->model->config;
    const Waka__JobSpec *spec = job->spec;
    stretch.start_s = MAX(stretch.start_s, oldest_counted_s(draft));
    if (stretch.start_s >= stretch.end_s || usage_leaves_out(config, job->status))
        return;

    size_t count;
    g_autofree struct credential_name *names =
        job_credentials_named(config, spec, counted_group(config, spec), &count);
    for (size_t i = 0; i < CREDENTIAL_KINDS; i++) {
        struct credential_name each = names[i];
        g_autofree char *row_name =
            g_strconcat(credential_kind_name(each.kind), ":", each.name, NULL);
        if (*each.name && has_room_for(draft->model, each.kind, each.name, row_name))
            charge_row(draft, row_name, stretch);
    }
    if (config->fairshare.by_tree && model_has_format(draft->model, 2))
        charge_member(draft, spec, stretch);
    charge_row(draft, USAGE_OF_ALL, stretch);
}

void usage_charge(struct draft *draft, const struct job *job)
{
    if (draft->model->config->fairshare.policy == FAIRSHARE_OFF ||
        job->status->state != STATE(RUNNING))
        return;

    struct job_demand demand =
        demand_of_run(demand_of_spec(job->spec), job->status->shares, job->status->n_shares);
    struct cluster_size size = {0};
    if (demand.memory_mb)
        size = demand_cluster_size(draft->model);
    int64_t now_s = draft->moment.now_s;
    int64_t start_s = usage_stretch_start_s(draft->model->config, job->spec, job->status, now_s);
    int64_t surcharge_ms =
        usage_rate(job->status, demand.procs) - (int64_t)demand.procs * RATE_SCALE;
    charge_rows(draft, job,
                (struct usage_stretch){start_s, now_s, demand.procs,
                                       demand_equivalents(&demand, &size), surcharge_ms});
}

void usage_charge_cpu(struct draft *draft, const struct job *job, uint64_t cpu_ms)
{
    if (draft->model->config->fairshare.policy == FAIRSHARE_OFF || cpu_ms == 0)
        return;

    int64_t start_s = job->status->started_s, end_s = MAX(draft->moment.now_s, start_s + 1);
    charge_rows(
        draft, job,
        (struct usage_stretch){start_s, end_s, .cpu_ms = (double)cpu_ms / (end_s - start_s)});
}

bool usage_charge_past(struct draft *draft, const Waka__JobSpec *spec, int64_t start_s,
                       int64_t end_s, int64_t rate)
{
    static const Waka__JobStatus unknown = WAKA__JOB_STATUS__INIT;
    if (draft->model->config->fairshare.policy == FAIRSHARE_OFF || end_s <= oldest_counted_s(draft))
        return false;

    int64_t procs = demand_of_spec(spec).procs;
    charge_rows(draft, &(struct job){.spec = spec, .status = &unknown},
                (struct usage_stretch){start_s, MIN(end_s, draft->moment.now_s), procs,
                                       procs * PE_SCALE, rate - procs * RATE_SCALE});
    return true;
}

/* Every window is also in the row of all jobs, so that row alone says when one expires. */
static int64_t expiry_s(const struct model *model, struct moment moment)
{
    const Waka__Usage *all = model_record(model, KEY(USAGE, 0, USAGE_OF_ALL));
    const struct fairshare_settings *settings = &model->config->fairshare;
    if (!all || all->n_windows == 0 || settings->policy == FAIRSHARE_OFF)
        return NEVER_S;
    return (all->windows[0]->start_s / settings->interval_s + settings->depth) *
           settings->interval_s;
}

static void prune_row(struct draft *draft, struct key key)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__Usage *usage = current_part(arena, draft, key);
    if (usage->n_windows)
        draft_put(draft, key, usage);
    else
        draft_delete(draft, key);
}

static void prune(struct draft *draft)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const Waka__Usage *row;
    for (struct key key = KEY(USAGE, 0, ""); (row = model_next(draft->model, &key));)
        if (row->windows[0]->start_s < oldest_counted_s(draft) &&
            strcmp(key.name, USAGE_OF_ALL) != 0)
            g_ptr_array_add(names, g_strdup(key.name));
    g_ptr_array_add(names, g_strdup(USAGE_OF_ALL));

    for (unsigned i = 0; i < names->len && !draft_is_full(draft); i++)
        prune_row(draft, KEY(USAGE, 0, g_ptr_array_index(names, i)));
}

const struct timer usage_timer = {expiry_s, prune};
