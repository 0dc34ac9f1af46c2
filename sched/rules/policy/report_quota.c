/* Each limit that binds a user's jobs, or would bind a new one, with what is taken under it. */
#include <string.h>

#include "sched/policy/access.h"
#include "sched/policy/groups.h"
#include "sched/policy/internal.h"
#include "sched/policy/limit_rules.h"
#include "sched/policy/limits.h"
#include "sched/policy/membership.h"
#include "sched/policy/policy.h"
#include "sched/policy/quotas.h"
#include "sched/policy/submit_limits.h"
#include "sched/rules/policy/reports.h"

struct quota_report {
    struct call *call;
    struct policy *policy;
    Waka__Quotas *quotas;
    GHashTable *seen; /* Of struct job_policy. */
    GHashTable *rows; /* What tells one row from another. */
};

static void fill_amounts(Waka__Quota *quota, const struct applied_limit *applied)
{
    double scale = applied->measure == MEASURE_PE ? PE_SCALE : 1;
    quota->unit = applied->measure == MEASURE_MEMORY_MB    ? WAKA__QUOTA__UNIT__UNIT_MB
                  : applied->measure == MEASURE_WALLTIME_S ? WAKA__QUOTA__UNIT__UNIT_SECONDS
                                                           : WAKA__QUOTA__UNIT__UNIT_COUNT;
    quota->soft = applied->soft / scale;
    quota->hard = applied->hard / scale;
    if (!applied->usage)
        return;

    int64_t used = profile_total_of(&applied->usage->profile, CHARGE_RUN);
    int64_t reserved = profile_total_of(&applied->usage->profile, CHARGE_BOOKING);
    *(applied->kind == LIMIT_BOOKINGS ? &reserved : &used) += applied->usage->count;
    quota->used = used / scale;
    quota->reserved = reserved / scale;
}

static void add_limits(struct quota_report *report, GArray *limits, Waka__Quota__Scope scope)
{
    struct arena *arena = report->call->arena;
    for_each_limit (applied, limits) {
        if (applied->hard == UNLIMITED ||
            !g_hash_table_add(report->rows, g_strjoin("\n", applied->name, applied->subject,
                                                      applied->origin, NULL)))
            continue;
        Waka__Quota *quota = arena_add(arena, report->quotas, quotas);
        quota->name = arena_printf(arena, "%s", applied->name);
        quota->subject = arena_printf(arena, "%s", applied->subject);
        quota->origin = arena_printf(arena, "%s", applied->origin);
        quota->rule = arena_printf(arena, "%s", applied->rule ? applied->rule : "");
        quota->scope = scope;
        fill_amounts(quota, applied);
    }
}

/* A rule for each host is shown for the hosts where it is in use, and the first that it binds. */
static void add_host_limits(struct quota_report *report, const struct job_policy *job_policy)
{
    const struct model *model = report->call->model;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < model->nodes->len && job_policy->host_rules->len; i++) {
        GArray *limits;
        for (unsigned cursor = 0;
             (limits = quotas_next_on(job_policy, model_node_at(model, i), &cursor));) {
            bool wanted = false;
            for_each_limit (applied, limits)
                wanted |=
                    g_hash_table_add(shown, (void *)applied->origin) || applied->usage->profile.sum;
            if (wanted)
                add_limits(report, limits, SCOPE(RUNNING));
        }
    }
}

static void add_spec(struct quota_report *report, const Waka__JobSpec *spec)
{
    struct job_demand demand = policy_demand(report->policy, spec);
    struct job_policy *job_policy = demand.policy;
    if (!g_hash_table_add(report->seen, job_policy))
        return;
    add_limits(report, job_policy->limits[LIMIT_RUNNING], SCOPE(RUNNING));
    add_host_limits(report, job_policy);
    add_limits(report, job_policy->limits[LIMIT_IDLE], SCOPE(IDLE));
    add_limits(report, job_policy->limits[LIMIT_BOOKINGS], SCOPE(BOOKINGS));
    g_autoptr(GArray) job_limits = limit_rules_on_each_job(job_policy);
    add_limits(report, job_limits, SCOPE(EACH_JOB));
    g_autoptr(GArray) submit_limits = submit_limits_of(job_policy);
    add_limits(report, submit_limits, SCOPE(SUBMITTED));
}

static void add_job_in_account(struct quota_report *report, Waka__JobSpec spec)
{
    struct access qos = access_to_qos(report->call->arena, report->call->model->config, &spec);
    spec.qos = qos.preferred ? (char *)qos.preferred : DEFAULT_NAME;
    groups_fit_format(report->call->model, &spec);
    add_spec(report, &spec);
}

static void add_new_job(struct quota_report *report, Waka__JobSpec spec)
{
    const struct model *model = report->call->model;
    g_autoptr(GPtrArray) accounts = accounts_of_owner(model->config, &spec);
    spec.account = (char *)membership_default(model, &spec, report->call->moment.now_s);
    add_job_in_account(report, spec);
    for (unsigned i = 0; i < accounts->len; i++) {
        spec.account = (char *)((const struct account *)accounts->pdata[i])->name;
        add_job_in_account(report, spec);
    }
}

/* Another user's group is known only from that user's jobs. */
static void add_new_jobs(struct quota_report *report, const char *user)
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
        struct job_demand demand = policy_demand(policy, job->spec);
        const Waka__Booking *booking = job->status->booking;
        if (job->status->holds)
            continue;
        limits_count_idle(&demand, NULL);
        if (booking)
            limits_charge(&demand, CHARGE_BOOKING, booking->start_s, booking->shares,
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
    struct quota_report report = {call, policy, call_answer(call, policy, quota), seen, rows};
    for_each_job (job, call->model->jobs)
        if (job->status->state != STATE(COMPLETED) && strcmp(job->spec->user, user) == 0)
            add_spec(&report, job->spec);
    add_new_jobs(&report, user);
    return true;
}
