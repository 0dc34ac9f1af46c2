/* Which of the configuration's limits bind a combination of credentials. */
#include "sched/policy/internal.h"

static unsigned measures_set(const struct limit limits[MEASURES])
{
    unsigned bits = 0;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        bits |= (unsigned)limits[measure].set << measure;
    return bits;
}

void bounds_survey(void *name, void *value, void *data)
{
    const struct credential_settings *settings = value;
    struct policy *policy = data;
    policy->overridden_running |= measures_set(settings->override_running);
    policy->overridden_idle |= measures_set(settings->override_idle);
    policy->has_limits = policy->has_limits || policy->overridden_running ||
                         policy->overridden_idle || settings->bookings.set ||
                         measures_set(settings->running) || measures_set(settings->idle) ||
                         measures_set(settings->per_user);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        policy->has_limits |= settings->members[measure] != NULL;
}

static bool user_is_exempt(unsigned flags, const struct applied_limit *bound)
{
    static const unsigned exemptions[BOUND_KINDS][MEASURES] = {
        [BOUND_RUNNING] = {[MEASURE_JOBS] = FLAG_IGNORE_USER_JOBS,
                           [MEASURE_PROCS] = FLAG_IGNORE_USER_PROCS,
                           [MEASURE_NODES] = FLAG_IGNORE_USER_NODES,
                           [MEASURE_PROC_SECONDS] = FLAG_IGNORE_USER_PROC_SECONDS},
        [BOUND_IDLE] = {[MEASURE_JOBS] = FLAG_IGNORE_USER_IDLE_JOBS},
    };
    return flags & (FLAG_IGNORE_USER | exemptions[bound->kind][bound->measure]);
}

static void set_ceilings(struct applied_limit *bound, const struct limit *limit)
{
    int64_t scale = bound->measure == MEASURE_PE ? PE_SCALE : 1;
    bound->soft = limit->set ? MIN(limit->soft, UNLIMITED / scale) * scale : UNLIMITED;
    bound->hard = limit->set ? MIN(limit->hard, UNLIMITED / scale) * scale : UNLIMITED;
    bound->name = limit->name;
    bound->origin = limit->origin;
}

struct limit_usage *bounds_user_procs(struct policy *policy, const char *user)
{
    return policy_limit_usage(policy, "%d %d user %s", BOUND_RUNNING, MEASURE_PROCS, user);
}

/* `bound` has its kind, measure, owner and subject. */
static void add_bound(struct terms *terms, struct applied_limit bound, const struct limit *limit)
{
    unsigned flags = terms->standing.flags;
    bool is_users = bound.owner == terms->credentials[CREDENTIAL_USER];
    set_ceilings(&bound, limit);
    if (flags & FLAG_IGNORE_ALL || (is_users && user_is_exempt(flags, &bound)))
        bound.soft = bound.hard = UNLIMITED;

    bound.limit_usage =
        policy_limit_usage(terms->policy, "%d %d %s", bound.kind, bound.measure, bound.subject);
    bound.limit_usage->profile.declines = measure_declines(bound.measure);
    terms->policy->has_soft_limits |= bound.soft < bound.hard;
    g_array_append_val(terms->bounds[bound.kind], bound);
}

/* An override replaces each limit of its kind, and binds the user even where there was none. So
 * users' other jobs are counted under it too. */
static void add_own_bounds(struct terms *terms, struct credential *credential,
                           struct applied_limit bound)
{
    const struct credential_settings *qos = terms->credentials[CREDENTIAL_QOS]->settings;
    bool idle = bound.kind == BOUND_IDLE;
    const struct limit *own = idle ? credential->settings->idle : credential->settings->running;
    const struct limit *overrides = idle ? qos->override_idle : qos->override_running;
    unsigned measures = measures_set(own);
    if (credential->kind == CREDENTIAL_USER)
        measures |= idle ? terms->policy->overridden_idle : terms->policy->overridden_running;

    for (bound.measure = 0; bound.measure < MEASURES; bound.measure++) {
        bool overridden = overrides[bound.measure].set && credential->kind != CREDENTIAL_QOS;
        if (measures >> bound.measure & 1)
            add_bound(terms, bound, &(overridden ? overrides : own)[bound.measure]);
    }
}

/* What a class or QOS allows one user or group within it. */
static void add_member_bounds(struct terms *terms, const struct credential *credential,
                              struct credential *member, const char *subject)
{
    const struct limit *overrides = terms->credentials[CREDENTIAL_QOS]->settings->override_running;
    struct applied_limit bound = {.owner = member};
    for (bound.measure = 0; bound.measure < MEASURES; bound.measure++) {
        const struct limit *limit = credential_limit_within(credential->settings, member->kind,
                                                            member->name, bound.measure);
        if (!limit->set)
            continue;
        bool overridden = overrides[bound.measure].set && credential->kind != CREDENTIAL_QOS;
        bound.subject = arena_printf(terms->policy->arena, "%s %s in %s",
                                     credential_kind_name(member->kind), member->name, subject);
        add_bound(terms, bound, overridden ? &overrides[bound.measure] : limit);
    }
}

static const char *subject_of(const struct terms *terms, const struct credential *credential)
{
    return arena_printf(terms->policy->arena, "%s %s", credential_kind_name(credential->kind),
                        credential->name);
}

static void add_credential_bounds(struct terms *terms, struct credential *credential)
{
    const struct credential_settings *settings = credential->settings;
    struct applied_limit bound = {.owner = credential, .subject = subject_of(terms, credential)};
    add_own_bounds(terms, credential, bound);
    add_member_bounds(terms, credential, terms->credentials[CREDENTIAL_USER], bound.subject);
    add_member_bounds(terms, credential, terms->credentials[CREDENTIAL_GROUP], bound.subject);

    bound.kind = BOUND_IDLE;
    add_own_bounds(terms, credential, bound);

    bound.kind = BOUND_BOOKINGS;
    if (settings->bookings.set)
        add_bound(terms, bound, &settings->bookings);

    bound.kind = BOUND_FAIRSHARE;
    bound.name = "FSTARGET";
    if (terms->policy->config->fairshare.policy != FAIRSHARE_OFF &&
        !(terms->standing.flags & FLAG_IGNORE_ALL) &&
        (settings->fairshare.kind == TARGET_CAP_ABSOLUTE ||
         settings->fairshare.kind == TARGET_CAP_RELATIVE))
        g_array_append_val(terms->bounds[BOUND_FAIRSHARE], bound);
}

void bounds_collect(struct terms *terms)
{
    for (enum bound_kind kind = 0; kind < BOUND_KINDS; kind++)
        terms->bounds[kind] = g_array_new(false, false, sizeof(struct applied_limit));
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        add_credential_bounds(terms, terms->credentials[kind]);
    quotas_collect(terms);

    terms->standing.bound_to_hosts = terms->standing.limited = terms->host_rules->len > 0;
    for (enum bound_kind kind = 0; kind < BOUND_KINDS; kind++)
        terms->standing.limited |= terms->bounds[kind]->len > 0;
}

static void add_job_bound(GArray *bounds, enum measure measure, const struct limit *limit,
                          const char *subject)
{
    struct applied_limit bound = {.measure = measure, .subject = subject};
    set_ceilings(&bound, limit);
    if (limit->set)
        g_array_append_val(bounds, bound);
}

GArray *bounds_on_each_job(const struct terms *terms)
{
    GArray *bounds = g_array_new(false, false, sizeof(struct applied_limit));
    unsigned flags = terms->standing.flags;
    if (flags & FLAG_IGNORE_ALL)
        return bounds;

    const struct credential *qos = terms->credentials[CREDENTIAL_QOS];
    const struct limit *procs = &qos->settings->override_job_procs;
    const struct limit *walltime = &qos->settings->override_job_walltime_s;
    add_job_bound(bounds, MEASURE_PROCS, procs, subject_of(terms, qos));
    add_job_bound(bounds, MEASURE_WALLTIME_S, walltime, subject_of(terms, qos));

    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        const struct credential_settings *settings = terms->credentials[kind]->settings;
        const char *subject = subject_of(terms, terms->credentials[kind]);
        if (kind == CREDENTIAL_USER && flags & FLAG_IGNORE_USER)
            continue;
        if (!procs->set)
            add_job_bound(bounds, MEASURE_PROCS, &settings->job_procs, subject);
        if (!walltime->set)
            add_job_bound(bounds, MEASURE_WALLTIME_S, &settings->job_walltime_s, subject);
        add_job_bound(bounds, MEASURE_NODES, &settings->job_nodes, subject);
    }

    const struct config *config = terms->policy->config;
    if (!procs->set && !(flags & FLAG_IGNORE_SYSTEM_PROCS))
        add_job_bound(bounds, MEASURE_PROCS, &config->job_procs, "the cluster");
    if (!walltime->set && !(flags & FLAG_IGNORE_SYSTEM_WALLTIME))
        add_job_bound(bounds, MEASURE_WALLTIME_S, &config->job_walltime_s, "the cluster");
    if (!(flags & FLAG_IGNORE_SYSTEM_PROC_SECONDS))
        add_job_bound(bounds, MEASURE_PROC_SECONDS, &config->job_proc_seconds, "the cluster");
    return bounds;
}
