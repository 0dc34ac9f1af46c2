/* Each limit that binds a user's jobs, or would bind a new one, with what is taken under it. */
#include <string.h>

#include "sched/policy/access.h"
#include "sched/policy/groups.h"
#include "sched/policy/internal.h"
#include "sched/rules/policy/reports.h"

struct report {
    struct call *call;
    struct policy *policy;
    Waka__Quotas *quotas;
    GHashTable *seen; /* Terms. */
    GHashTable *rows; /* What tells one row from another. */
};

static void fill_amounts(Waka__Quota *quota, const struct applied_limit *bound)
{
    double scale = bound->measure == MEASURE_PE ? PE_SCALE : 1;
    quota->unit = bound->measure == MEASURE_MEMORY_MB    ? WAKA__QUOTA__UNIT__UNIT_MB
                  : bound->measure == MEASURE_WALLTIME_S ? WAKA__QUOTA__UNIT__UNIT_SECONDS
                                                         : WAKA__QUOTA__UNIT__UNIT_COUNT;
    quota->soft = bound->soft / scale;
    quota->hard = bound->hard / scale;
    if (!bound->limit_usage)
        return;

    int64_t used = profile_total_of(&bound->limit_usage->profile, CHARGE_RUN);
    int64_t reserved = profile_total_of(&bound->limit_usage->profile, CHARGE_BOOKING);
    *(bound->kind == BOUND_BOOKINGS ? &reserved : &used) += bound->limit_usage->count;
    quota->used = used / scale;
    quota->reserved = reserved / scale;
}

static void add_bounds(struct report *report, GArray *bounds, Waka__Quota__Scope scope)
{
    struct arena *arena = report->call->arena;
    for_each_bound (bound, bounds) {
        if (bound->hard == UNLIMITED ||
            !g_hash_table_add(report->rows,
                              g_strjoin("\n", bound->name, bound->subject, bound->origin, NULL)))
            continue;
        Waka__Quota *quota = arena_message(arena, waka__quota);
        quota->name = arena_printf(arena, "%s", bound->name);
        quota->subject = arena_printf(arena, "%s", bound->subject);
        quota->origin = arena_printf(arena, "%s", bound->origin);
        quota->rule = arena_printf(arena, "%s", bound->rule ? bound->rule : "");
        quota->scope = scope;
        fill_amounts(quota, bound);
        arena_append(arena, report->quotas, quotas, quota);
    }
}

/* A rule for each host is shown for the hosts where it is in use, and the first that it binds. */
static void add_host_bounds(struct report *report, const struct terms *terms)
{
    const struct model *model = report->call->model;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < model->nodes->len && terms->standing.bound_to_hosts; i++) {
        GArray *bounds;
        for (unsigned cursor = 0;
             (bounds = quotas_next_on(terms, model_node_at(model, i), &cursor));) {
            bool wanted = false;
            for_each_bound (bound, bounds)
                wanted |= g_hash_table_add(shown, (void *)bound->origin) ||
                          bound->limit_usage->profile.sum;
            if (wanted)
                add_bounds(report, bounds, WAKA__QUOTA__SCOPE__SCOPE_RUNNING);
        }
    }
}

static void add_spec(struct report *report, const Waka__JobSpec *spec)
{
    struct job_demand claim = policy_claim(report->policy, spec);
    struct terms *terms = terms_of(&claim);
    if (!g_hash_table_add(report->seen, terms))
        return;
    add_bounds(report, terms->bounds[BOUND_RUNNING], WAKA__QUOTA__SCOPE__SCOPE_RUNNING);
    add_host_bounds(report, terms);
    add_bounds(report, terms->bounds[BOUND_IDLE], WAKA__QUOTA__SCOPE__SCOPE_IDLE);
    add_bounds(report, terms->bounds[BOUND_BOOKINGS], WAKA__QUOTA__SCOPE__SCOPE_BOOKINGS);
    g_autoptr(GArray) job_bounds = bounds_on_each_job(terms);
    add_bounds(report, job_bounds, WAKA__QUOTA__SCOPE__SCOPE_EACH_JOB);
}

static void add_new_job(struct report *report, Waka__JobSpec spec)
{
    struct access qos = access_to_qos(report->call->arena, report->call->model->config, &spec);
    spec.qos = qos.preferred ? (char *)qos.preferred : DEFAULT_NAME;
    groups_fit_format(report->call->model, &spec);
    add_spec(report, &spec);
}

/* Another user's group is known only from that user's jobs. */
static void add_new_jobs(struct report *report, const char *user)
{
    const Waka__Caller *caller = report->call->caller;
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = (char *)user;
    spec.group = strcmp(user, caller->user) == 0 ? caller->group : "";
    groups_take(report->call, &spec);
    spec.queue = DEFAULT_CLASS;
    if (!*spec.group && g_hash_table_size(report->seen) > 0)
        return;

    add_new_job(report, spec);
    g_autoptr(GList) classes =
        g_hash_table_get_keys(report->call->model->config->credentials[CREDENTIAL_CLASS]);
    classes = g_list_sort(classes, (GCompareFunc)strcmp);
    for (const GList *class = classes; class; class = class->next) {
        spec.queue = class->data;
        if (strcmp(spec.queue, DEFAULT_NAME) != 0)
            add_new_job(report, spec);
    }
}

static void charge_queue(struct policy *policy)
{
    for_each_job (job, policy->model->queued) {
        struct job_demand claim = policy_claim(policy, job->spec);
        const Waka__Booking *booking = job->status->booking;
        if (job->status->holds)
            continue;
        limits_count_idle(&claim, NULL);
        if (booking)
            limits_charge(&claim, CHARGE_BOOKING, booking->start_s, booking->shares,
                          booking->n_shares);
    }
}

bool report_quota(struct call *call, GError **error)
{
    const char *user = call->request->policy->quota->user;
    if (!*user)
        user = call->caller->user;

    g_autoptr(Policy) policy = policy_new(call->model);
    policy_begin(policy, call->moment.now_s);
    charge_queue(policy);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct report report = {call, policy, arena_message(call->arena, waka__quotas), seen, rows};
    for_each_job (job, call->model->jobs)
        if (job->status->state != WAKA__JOB_STATE__JOB_STATE_COMPLETED &&
            strcmp(job->spec->user, user) == 0)
            add_spec(&report, job->spec);
    add_new_jobs(&report, user);
    oneof_set(call->reply->policy, quota, report.quotas);
    return true;
}
