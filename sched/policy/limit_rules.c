#include "sched/policy/limit_rules.h"

#include "proto/base/idioms.h"
#include "sched/config/named_limits.h"
#include "sched/policy/account_limits.h"
#include "sched/policy/internal.h"
#include "sched/policy/quotas.h"
#include "sched/resource/gres.h"

static unsigned measures_set(const struct limit limits[MEASURES])
{
    unsigned bits = 0;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        bits |= (unsigned)limits[measure].set << measure;
    return bits;
}

static bool sets_limits(const struct credential_settings *settings)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (settings->members[measure])
            return true;
    for (const struct named_limit *at = settings->named_limits; at; at = at->earlier)
        if (at->kind <= NAMED_OVERRIDE)
            return true;
    return settings->bookings.set || measures_set(settings->running) ||
           measures_set(settings->idle) || measures_set(settings->per_user);
}

void limit_rules_note_settings(void *name, void *value, void *data)
{
    const struct credential_settings *settings = value;
    struct policy *policy = data;
    policy->overridden_running |= measures_set(settings->override_running);
    policy->overridden_idle |= measures_set(settings->override_idle);
    policy->has_limits = policy->has_limits || policy->overridden_running ||
                         policy->overridden_idle || sets_limits(settings);
    for (const struct named_limit *at = settings->named_limits; at; at = at->earlier)
        if (at->kind == NAMED_OVERRIDE && !named_limit_on(policy->overridden_gres, at->gres))
            g_ptr_array_add(policy->overridden_gres, (void *)at);
}

static bool user_is_exempt(unsigned flags, const struct applied_limit *applied)
{
    static const unsigned exemptions[LIMIT_SCOPES][MEASURES] = {
        [LIMIT_RUNNING] = {[MEASURE_JOBS] = FLAG_IGNORE_USER_JOBS,
                           [MEASURE_PROCS] = FLAG_IGNORE_USER_PROCS,
                           [MEASURE_NODES] = FLAG_IGNORE_USER_NODES,
                           [MEASURE_PROC_SECONDS] = FLAG_IGNORE_USER_PROC_SECONDS},
        [LIMIT_IDLE] = {[MEASURE_JOBS] = FLAG_IGNORE_USER_IDLE_JOBS},
    };
    return flags &
           (FLAG_IGNORE_USER | (applied->gres ? 0 : exemptions[applied->kind][applied->measure]));
}

static void set_ceilings(struct applied_limit *applied, const struct limit *limit)
{
    int64_t scale = applied->measure == MEASURE_PE ? PE_SCALE : 1;
    applied->soft = limit->set ? MIN(limit->soft, UNLIMITED / scale) * scale : UNLIMITED;
    applied->hard = limit->set ? MIN(limit->hard, UNLIMITED / scale) * scale : UNLIMITED;
    applied->name = limit->name;
    applied->origin = limit->origin;
}

struct limit_usage *limit_rules_user_procs(struct policy *policy, const char *user)
{
    return limit_usage_find(policy, "%d %d user %s", LIMIT_RUNNING, MEASURE_PROCS, user);
}

/* `applied` has its kind, measure, owner and subject. */
static void add_limit(struct job_policy *job_policy, struct applied_limit applied,
                      const struct limit *limit)
{
    unsigned flags = job_policy->flags;
    bool is_users = applied.owner == job_policy->credentials[CREDENTIAL_USER];
    set_ceilings(&applied, limit);
    if (flags & FLAG_IGNORE_ALL || (is_users && user_is_exempt(flags, &applied)))
        applied.soft = applied.hard = UNLIMITED;

    applied.usage =
        limit_usage_find(job_policy->site_policy, "%d %d%s%s %s", applied.kind, applied.measure,
                         applied.gres ? ":" : "", applied.gres ?: "", applied.subject);
    applied.usage->profile.declines = measure_declines(applied.measure);
    applied.counts_whole_nodes =
        applied.kind == LIMIT_RUNNING &&
        (applied.gres || applied.measure == MEASURE_PROCS || applied.measure == MEASURE_PE ||
         applied.measure == MEASURE_PROC_SECONDS);
    job_policy->counts_whole_nodes |= applied.counts_whole_nodes;
    job_policy->site_policy->has_soft_limits |= applied.soft < applied.hard;
    g_array_append_val(job_policy->limits[applied.kind], applied);
}

/* An override replaces each limit of its kind, and binds the user even where there was none. So
 * users' other jobs are counted under it too. */
static void add_own_limits(struct job_policy *job_policy, struct credential *credential,
                           struct applied_limit applied)
{
    const struct credential_settings *qos = job_policy->credentials[CREDENTIAL_QOS]->settings;
    bool idle = applied.kind == LIMIT_IDLE;
    const struct limit *own = idle ? credential->settings->idle : credential->settings->running;
    const struct limit *overrides = idle ? qos->override_idle : qos->override_running;
    unsigned measures = measures_set(own);
    if (credential->kind == CREDENTIAL_USER)
        measures |= idle ? job_policy->site_policy->overridden_idle
                         : job_policy->site_policy->overridden_running;

    for (applied.measure = 0; applied.measure < MEASURES; applied.measure++) {
        bool overridden = overrides[applied.measure].set && credential->kind != CREDENTIAL_QOS;
        if (measures >> applied.measure & 1)
            add_limit(job_policy, applied, &(overridden ? overrides : own)[applied.measure]);
    }
}

/* What an account, class or QOS allows one user or group within it. */
static void add_member_limits(struct job_policy *job_policy, const struct credential *credential,
                              struct credential *member, const char *subject)
{
    const struct limit *overrides =
        job_policy->credentials[CREDENTIAL_QOS]->settings->override_running;
    struct applied_limit applied = {.owner = member};
    for (applied.measure = 0; applied.measure < MEASURES; applied.measure++) {
        const struct limit *limit = credential_limit_within(credential->settings, member->kind,
                                                            member->name, applied.measure);
        if (!limit->set)
            continue;
        bool overridden = overrides[applied.measure].set && credential->kind != CREDENTIAL_QOS;
        applied.subject = arena_printf(job_policy->site_policy->arena, "%s %s in %s",
                                       credential_kind_name(member->kind), member->name, subject);
        add_limit(job_policy, applied, overridden ? &overrides[applied.measure] : limit);
    }
}

/* `applied` has its kind, owner and subject. The QOS overrides these as it does the others. */
static void add_gres_limits(struct job_policy *job_policy, const struct credential *credential,
                            struct limit_target target, struct applied_limit applied)
{
    const struct credential *qos = job_policy->credentials[CREDENTIAL_QOS];
    bool idle = applied.kind == LIMIT_IDLE;
    g_autoptr(GPtrArray) own =
        named_limits_of(credential->settings, idle ? NAMED_IDLE : NAMED_RUNNING, target);
    g_autoptr(GPtrArray) overrides =
        named_limits_of(idle || credential == qos ? &credential_unset : qos->settings,
                        NAMED_OVERRIDE, WHOLE_CREDENTIAL);
    for_each_named_limit (named, own) {
        applied.gres = named->gres;
        add_limit(job_policy, applied, &(named_limit_on(overrides, named->gres) ?: named)->limit);
    }
    if (idle || credential->kind != CREDENTIAL_USER)
        return;
    static const struct named_limit none;
    for_each_named_limit (named, job_policy->site_policy->overridden_gres) {
        applied.gres = named->gres;
        if (!named_limit_on(own, named->gres))
            add_limit(job_policy, applied,
                      &(named_limit_on(overrides, named->gres) ?: &none)->limit);
    }
}

static void add_all_gres_limits(struct job_policy *job_policy, struct credential *credential,
                                const char *subject)
{
    struct applied_limit applied = {.owner = credential, .subject = subject};
    add_gres_limits(job_policy, credential, WHOLE_CREDENTIAL, applied);
    applied.kind = LIMIT_IDLE;
    add_gres_limits(job_policy, credential, WHOLE_CREDENTIAL, applied);
    for (enum credential_kind kind = CREDENTIAL_USER;
         kind <= CREDENTIAL_GROUP && credential->kind > CREDENTIAL_GROUP; kind++) {
        struct credential *member = job_policy->credentials[kind];
        applied = (struct applied_limit){
            .owner = member,
            .subject = arena_printf(job_policy->site_policy->arena, "%s %s in %s",
                                    credential_kind_name(kind), member->name, subject)};
        add_gres_limits(job_policy, credential, (struct limit_target){kind, member->name}, applied);
    }
}

static void copy_type_limits(struct job_policy *job_policy)
{
    for_each_limit (applied, job_policy->limits[LIMIT_RUNNING]) {
        if (!applied->gres || !gres_has_type(applied->gres))
            continue;
        if (!job_policy->type_limits)
            job_policy->type_limits =
                arena_items(job_policy->site_policy->arena, struct applied_limit);
        g_array_append_val(job_policy->type_limits, *applied);
    }
}

static const char *subject_of(const struct job_policy *job_policy,
                              const struct credential *credential)
{
    return arena_printf(job_policy->site_policy->arena, "%s %s",
                        credential_kind_name(credential->kind), credential->name);
}

static void add_credential_limits(struct job_policy *job_policy, struct credential *credential)
{
    const struct credential_settings *settings = credential->settings;
    struct applied_limit applied = {.owner = credential,
                                    .subject = subject_of(job_policy, credential)};
    add_own_limits(job_policy, credential, applied);
    add_member_limits(job_policy, credential, job_policy->credentials[CREDENTIAL_USER],
                      applied.subject);
    add_member_limits(job_policy, credential, job_policy->credentials[CREDENTIAL_GROUP],
                      applied.subject);
    if (settings->named_limits || job_policy->site_policy->overridden_gres->len)
        add_all_gres_limits(job_policy, credential, applied.subject);

    applied.kind = LIMIT_IDLE;
    add_own_limits(job_policy, credential, applied);

    applied.kind = LIMIT_BOOKINGS;
    if (settings->bookings.set)
        add_limit(job_policy, applied, &settings->bookings);

    applied.kind = LIMIT_FAIRSHARE;
    applied.name = "FSTARGET";
    if (job_policy->site_policy->config->fairshare.policy != FAIRSHARE_OFF &&
        !(job_policy->flags & FLAG_IGNORE_ALL) &&
        (settings->fairshare.kind == TARGET_CAP_ABSOLUTE ||
         settings->fairshare.kind == TARGET_CAP_RELATIVE))
        g_array_append_val(job_policy->limits[LIMIT_FAIRSHARE], applied);
}

/* A user is also bound by what a QOS overrides. */
static bool has_limits(struct credential *credential)
{
    if (!credential->has_no_limits && credential->kind != CREDENTIAL_USER)
        credential->has_no_limits = !sets_limits(credential->settings) &&
                                    credential->settings->fairshare.kind < TARGET_CAP_ABSOLUTE;
    return !credential->has_no_limits;
}

void limit_rules_collect(struct job_policy *job_policy)
{
    for (enum limit_scope kind = 0; kind < LIMIT_SCOPES; kind++)
        job_policy->limits[kind] =
            arena_items(job_policy->site_policy->arena, struct applied_limit);
    for_each_credential (credential, job_policy->credentials)
        if (has_limits(credential) &&
            (credential->kind != CREDENTIAL_ACCOUNT || !job_policy->is_on_own_nodes))
            add_credential_limits(job_policy, credential);
    copy_type_limits(job_policy);
    quotas_collect(job_policy);
    account_limits_collect(job_policy);

    job_policy->limited = job_policy->host_rules->len > 0 || job_policy->has_account_limits;
    for (enum limit_scope kind = 0; kind < LIMIT_SCOPES; kind++)
        job_policy->limited |= job_policy->limits[kind]->len > 0;
}

static void add_job_limit(GArray *limits, enum measure measure, const struct limit *limit,
                          const char *subject)
{
    struct applied_limit applied = {.measure = measure, .subject = subject};
    set_ceilings(&applied, limit);
    if (limit->set)
        g_array_append_val(limits, applied);
}

static void add_job_gres_limits(GArray *limits, const struct credential_settings *settings,
                                const char *subject)
{
    g_autoptr(GPtrArray) own = named_limits_of(settings, NAMED_JOB_MAX, WHOLE_CREDENTIAL);
    for_each_named_limit (named, own) {
        struct applied_limit applied = {.gres = named->gres, .subject = subject};
        set_ceilings(&applied, &named->limit);
        g_array_append_val(limits, applied);
    }
}

GArray *limit_rules_on_each_job(const struct job_policy *job_policy)
{
    GArray *limits = g_array_new(false, false, sizeof(struct applied_limit));
    unsigned flags = job_policy->flags;
    if (flags & FLAG_IGNORE_ALL)
        return limits;

    const struct credential *qos = job_policy->credentials[CREDENTIAL_QOS];
    const struct limit *procs = &qos->settings->override_job_procs;
    const struct limit *walltime = &qos->settings->override_job_walltime_s;
    add_job_limit(limits, MEASURE_PROCS, procs, subject_of(job_policy, qos));
    add_job_limit(limits, MEASURE_WALLTIME_S, walltime, subject_of(job_policy, qos));

    for_each_credential (credential, job_policy->credentials) {
        const struct credential_settings *settings = credential->settings;
        const char *subject = subject_of(job_policy, credential);
        if (credential->kind == CREDENTIAL_USER && flags & FLAG_IGNORE_USER)
            continue;
        if (!procs->set)
            add_job_limit(limits, MEASURE_PROCS, &settings->job_procs, subject);
        if (!walltime->set)
            add_job_limit(limits, MEASURE_WALLTIME_S, &settings->job_walltime_s, subject);
        add_job_limit(limits, MEASURE_NODES, &settings->job_nodes, subject);
        if (settings->named_limits)
            add_job_gres_limits(limits, settings, subject);
    }

    const struct config *config = job_policy->site_policy->config;
    if (!procs->set && !(flags & FLAG_IGNORE_SYSTEM_PROCS))
        add_job_limit(limits, MEASURE_PROCS, &config->job_procs, "the cluster");
    if (!walltime->set && !(flags & FLAG_IGNORE_SYSTEM_WALLTIME))
        add_job_limit(limits, MEASURE_WALLTIME_S, &config->job_walltime_s, "the cluster");
    if (!(flags & FLAG_IGNORE_SYSTEM_PROC_SECONDS))
        add_job_limit(limits, MEASURE_PROC_SECONDS, &config->job_proc_seconds, "the cluster");
    return limits;
}
