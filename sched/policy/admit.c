#include "sched/policy/admit.h"

#include "proto/base/idioms.h"
#include "sched/config/named_limits.h"
#include "sched/model/job_fields.h"
#include "sched/model/slurm_ways.h"
#include "sched/model/split.h"
#include "sched/policy/access.h"
#include "sched/policy/account_limits.h"
#include "sched/policy/class_sizes.h"
#include "sched/policy/grants.h"
#include "sched/policy/groups.h"
#include "sched/policy/host_limits.h"
#include "sched/policy/internal.h"
#include "sched/policy/limit_rules.h"
#include "sched/policy/limit_text.h"
#include "sched/policy/limits.h"
#include "sched/policy/membership.h"
#include "sched/policy/policy.h"
#include "sched/policy/route.h"
#include "sched/policy/submit_limits.h"
#include "sched/policy/whole_nodes.h"
#include "sched/resource/features.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

/* Maui's 99:23:59:59. */
#define LAST_RESORT_WALLTIME_S (100 * 24 * 3600 - 1)

static bool refuse_access(const char *what, const char *name, struct access access, GError **error)
{
    g_autofree char *list = g_strjoinv(", ", (char **)access.names);
    return fail(error, REFUSED, "no access to %s %s; %s%s", what, name,
                *list ? "this job may have " : "none is open to this job", list);
}

static bool settle_qos(struct call *call, Waka__JobSpec *spec, GError **error)
{
    struct access access = access_to_qos(call->arena, call->model->config, spec);
    const char *usual = access.preferred ? access.preferred : DEFAULT_NAME;
    if (!*spec->qos)
        spec->qos = arena_printf(call->arena, "%s", usual);
    /* To Slurm's users, its name has no letter case. */
    else if (job_is_slurms(spec) && !g_str_equal(spec->qos, usual) &&
             !access_allows(access, spec->qos))
        spec->qos = arena_keep(call->arena, g_ascii_strdown(spec->qos, -1), g_free);
    if (strcmp(spec->qos, usual) != 0 && !access_allows(access, spec->qos))
        return refuse_access("QOS", spec->qos, access, error);
    const char *const *excluded =
        config_credential(call->model->config, CREDENTIAL_CLASS, spec->queue)->excluded_qos;
    if (excluded && g_strv_contains(excluded, spec->qos))
        return fail(error, DENIED, "class %s is closed to QOS %s", spec->queue, spec->qos);
    return membership_check_required(call->model->config, spec, CREDENTIAL_QOS, error);
}

static bool check_partition(const Waka__JobSpec *spec, const struct job_policy *job_policy,
                            GError **error)
{
    struct access access = {job_policy->partitions};
    if (!*spec->partition || strcmp(spec->partition, "ALL") == 0)
        return !access.names || *access.names || refuse_access("any", "partition", access, error);
    g_auto(GStrv) choices = g_strsplit(spec->partition, ":", -1);
    for (char **name = choices; *name; name++)
        if (access_allows(access, *name))
            return true;
    return refuse_access("partition", spec->partition, access, error);
}

static void add_feature(struct arena *arena, Waka__Chunk *chunk, const char *feature)
{
    if (!features_have(chunk->features, chunk->n_features, feature))
        arena_append(arena, chunk, features, arena_printf(arena, "%s", feature));
}

static Waka__Chunk *settled_chunk(struct arena *arena, const Waka__Chunk *given,
                                  const struct credential_settings *class)
{
    Waka__Chunk *chunk = chunk_copy(arena, given);
    chunk->count = MAX(chunk->count, 1);
    if (chunk->unit->procs == 0 && chunk->layout != WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE)
        chunk->unit->procs = class->default_tasks_per_node;
    chunk->unit->procs = MAX(chunk->unit->procs, 1);

    chunk->features = NULL;
    chunk->n_features = 0;
    for (size_t i = 0; i < given->n_features; i++)
        add_feature(arena, chunk, given->features[i]);
    for (const char *const *feature = class->default_features; feature && *feature; feature++)
        add_feature(arena, chunk, *feature);
    return chunk;
}

static void settle_chunks(struct call *call, Waka__JobSpec *spec)
{
    static const Waka__Chunk one_node = WAKA__CHUNK__INIT;
    const struct credential_settings *class =
        config_credential(call->model->config, CREDENTIAL_CLASS, spec->queue);
    size_t count = MAX(spec->n_chunks, 1);
    Waka__Chunk **chunks = arena_array(call->arena, Waka__Chunk *, count);
    for (size_t i = 0; i < count; i++)
        chunks[i] = settled_chunk(call->arena, spec->n_chunks ? spec->chunks[i] : &one_node, class);
    spec->chunks = chunks;
    spec->n_chunks = count;
}

/* Where nothing gives a default, a job gets the longest walltime that it may have. */
static int64_t default_walltime_s(const struct job_policy *job_policy, GArray *job_limits)
{
    int64_t walltime_s = 0;
    for_each_credential (credential, job_policy->credentials)
        walltime_s = walltime_s ?: credential->settings->default_walltime_s;
    if (!walltime_s)
        walltime_s = LAST_RESORT_WALLTIME_S;
    for_each_limit (applied, job_limits)
        if (applied->measure == MEASURE_WALLTIME_S)
            walltime_s = MIN(walltime_s, applied->hard);
    return walltime_s;
}

/* A job may be stricter about sharing than its class and QOS, but no looser. */
static void settle_placement(Waka__JobSpec *spec, const struct job_policy *job_policy)
{
    spec->node_access =
        MAX(spec->node_access, job_policy->credentials[CREDENTIAL_CLASS]->settings->node_access);
    if (job_policy->flags & FLAG_DEDICATED)
        spec->node_access = MAX(spec->node_access, WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB);
    for (size_t i = 0; i < spec->n_chunks && job_policy->flags & FLAG_IGNORE_HOSTLIST; i++) {
        spec->chunks[i]->host = "";
        if (spec->chunks[i]->split)
            spec->chunks[i]->split->n_included_hosts = 0;
    }
}

/* Tasks that may go anywhere count as the fewest nodes that could hold them. Under a limit on the
 * nodes of each job, those that are split freely get a split that keeps to it. */
static bool bound_nodes(struct call *call, Waka__JobSpec *spec, GArray *job_limits)
{
    Waka__Chunk *chunk = spec->chunks[0];
    int64_t most = INT64_MAX;
    for_each_limit (applied, job_limits)
        if (applied->measure == MEASURE_NODES && !applied->gres)
            most = MIN(most, applied->hard);
    if (!spec->request || !spec->request->splits_freely || most < 1 || most >= chunk->count ||
        chunk->layout != WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE)
        return false;
    if (!chunk->split) {
        chunk->split = arena_message(call->arena, waka__split);
        chunk->split->nodes_min = 1;
        chunk = spec->chunks[0] = chunk_copy(call->arena, chunk);
    }
    if (most >= chunk->split->nodes_min)
        chunk->split->nodes_max = MIN(most, split_most_nodes(chunk));
    return true;
}

static bool check_amount(const struct applied_limit *applied, int64_t wanted, GError **error)
{
    if (wanted <= applied->hard)
        return true;
    g_autofree char *limit = limit_text_amount(applied, applied->hard);
    bool is_endless = applied->measure == MEASURE_WALLTIME_S && wanted >= DURATION_INFINITE_S;
    g_autofree char *amount =
        is_endless ? g_strdup("unlimited time") : limit_text_amount(applied, wanted);
    g_autofree char *quota = applied->rule ? g_strdup_printf("quota %s on ", applied->rule) : NULL;
    return fail(error, REFUSED, "%s%s of %s is %s, and this job alone needs %s (%s)",
                quota ? quota : "", applied->name, applied->subject, limit, amount,
                applied->origin);
}

/* A quota of nothing is how Grid Engine sites drain a cluster: its jobs wait. */
static bool check_limits(const struct job_demand *demand, GArray *limits, GError **error)
{
    for_each_limit (applied, limits) {
        int64_t wanted = limits_amount(applied, demand);
        if (!(applied->rule && applied->hard == 0) && !check_amount(applied, wanted, error))
            return whole_nodes_least_extra(applied, demand) &&
                   fail_within(error, "a node that a job has to itself counts whole: ");
    }
    return true;
}

static bool check_type_limits(const struct job_demand *demand, GError **error)
{
    struct limit_obstacle why;
    return host_limits_ever_allow(demand, &why) || check_amount(why.applied, why.wanted, error) ||
           fail_within(error, "too few nodes have another type: ");
}

static bool check_shared_limits(const struct job_demand *demand, GError **error)
{
    return check_limits(demand, demand->policy->limits[LIMIT_RUNNING], error) &&
           check_limits(demand, demand->policy->limits[LIMIT_IDLE], error) &&
           check_type_limits(demand, error);
}

static bool check_procs_per_node(const struct job_demand *demand, GError **error)
{
    const struct limit *limit =
        &demand->policy->credentials[CREDENTIAL_CLASS]->settings->procs_per_node;
    g_autofree char *subject = g_strconcat("class ", demand->spec->queue, NULL);
    struct applied_limit applied = {
        .hard = limit->hard, .name = limit->name, .subject = subject, .origin = limit->origin};
    for (size_t i = 0; i < demand->spec->n_chunks && limit->set; i++)
        for_each_need (need, demand->spec->chunks[i])
            if (!check_amount(&applied, need->each->procs, error))
                return false;
    return true;
}

static struct policy *policy_kept_in(struct arena *arena, const struct model *model)
{
    return arena_keep(arena, policy_for_admission(model), (GDestroyNotify)policy_free);
}

/* Working out a job's policy is a fifth of a submission, so the jobs of one entry share them. */
static struct policy *policy_of_call(struct call *call)
{
    struct draft *draft = call->draft;
    if (!draft)
        return policy_kept_in(call->arena, call->model);
    if (!draft->admission_policy ||
        draft->admission_policy->config_changes != draft->model->config_changes)
        draft->admission_policy = policy_kept_in(draft->arena, draft->model);
    draft->admission_policy->size.known = false;
    return draft->admission_policy;
}

static bool check_termination(const struct call *call, const Waka__JobSpec *spec, GError **error)
{
    const struct config *config = call->model->config;
    int64_t longest_s = MAX(config->kill_delay_max_s, config->kill_delay_s);
    if (spec->termination && spec->termination->kill_delay_s > longest_s)
        return fail(error, REFUSED, "its kill delay is over JOBMAXKILLDELAY, which is %ld s",
                    (long)longest_s);
    return job_check_termination(spec, error);
}

bool policy_admit_with_qos(struct call *call, Waka__JobSpec *spec, GError **error)
{
    settle_chunks(call, spec);
    struct job_demand demand = policy_demand(policy_of_call(call), spec);
    const struct job_policy *job_policy = demand.policy;
    g_autoptr(GArray) job_limits = limit_rules_on_each_job(job_policy);
    if (bound_nodes(call, spec, job_limits))
        demand = policy_demand(policy_of_call(call), spec);
    if (spec->walltime_s == 0)
        spec->walltime_s = demand.walltime_s = default_walltime_s(job_policy, job_limits);
    if (!check_termination(call, spec, error))
        return false;
    settle_placement(spec, job_policy);

    /* A job that is too large for its account's limits may still run on that account's nodes. */
    struct job_demand at_best = policy_demand_on_own_nodes(demand);
    return check_partition(spec, demand.policy, error) && class_sizes_check(call, spec, error) &&
           check_limits(&demand, job_limits, error) && check_procs_per_node(&demand, error) &&
           check_shared_limits(&at_best, error);
}

/* As policy_admit(), for a job that stays in its class. */
static bool admit_to_class(struct call *call, Waka__JobSpec *spec, GError **error)
{
    return settle_qos(call, spec, error) && policy_admit_with_qos(call, spec, error);
}

bool policy_admit(struct call *call, Waka__JobSpec *spec, GError **error)
{
    bool has_default_qos = !*spec->qos;
    groups_take(call, spec);
    if (!membership_settle(call, spec, error) || !route_job(call, spec, admit_to_class, error))
        return false;
    groups_warn(call, spec, has_default_qos);
    groups_fit_format(call->model, spec);
    return true;
}

/* As tokens, they satisfy MIN.GPU and its like without giving the job a shape. */
static void ask_least_gres(struct call *call, Waka__JobSpec *spec,
                           const struct credential_settings *class)
{
    g_autoptr(GPtrArray) limits = named_limits_of(class, NAMED_JOB_MIN, WHOLE_CREDENTIAL);
    for_each_named_limit (named, limits)
        arena_append(call->arena, spec, tokens,
                     gres_new(call->arena, named->gres, MIN(named->limit.hard, INT32_MAX)));
}

bool policy_admit_smallest(struct call *call, Waka__JobSpec *spec, GError **error)
{
    const struct config *config = call->model->config;
    const struct credential_settings *class = config_credential(
        config, CREDENTIAL_CLASS, *spec->queue ? spec->queue : config->default_class);
    Waka__Chunk *chunk = arena_message(call->arena, waka__chunk);
    chunk->layout = WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    chunk->count = MAX(MAX(class->procs_min, class->nodes_min), 1);
    chunk->unit = arena_message(call->arena, waka__resources);
    chunk->unit->procs = 1;
    arena_append(call->arena, spec, chunks, chunk);
    spec->walltime_s = MAX(class->walltime_min_s, 1);
    groups_take(call, spec);
    if (!*spec->account)
        spec->account = (char *)membership_default(call->model, spec, call->moment.now_s);
    else if (!membership_settle(call, spec, error))
        return false;
    ask_least_gres(call, spec, class);
    if (!route_job(call, spec, admit_to_class, error))
        return false;
    spec->n_tokens = 0;
    groups_fit_format(call->model, spec);
    return true;
}

/* Changes */

static bool check_own_group(const struct call *call, const Waka__JobSpec *spec, GError **error)
{
    return !g_str_equal(call->caller->user, spec->user) ||
           caller_is_in_group(call->caller, spec->group) ||
           fail(error, DENIED, "%s is no longer in the job's group, %s", spec->user, spec->group);
}

/* A QOS that an administrator gave the job is not taken away by an unrelated change. */
static bool admit_in_place(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old,
                           GError **error)
{
    bool is_checked = !g_str_equal(spec->account, old->account) ||
                      (call->level < LEVEL_ADMIN2 && job_fields_ask_for_more(spec, old));
    if (is_checked && !membership_settle(call, spec, error))
        return false;
    bool same_access = g_str_equal(spec->qos, old->qos) && g_str_equal(spec->account, old->account);
    if (job_fields_ask_for_more(spec, old))
        class_sizes_give_defaults(call, spec);
    if (!(same_access ? policy_admit_with_qos : admit_to_class)(call, spec, error))
        return false;
    return call->level >= LEVEL_ADMIN2 || !job_fields_ask_for_more(spec, old) ||
           (check_own_group(call, spec, error) &&
            route_job_again(call, spec, admit_to_class, error));
}

static void remove_feature(struct arena *arena, Waka__Chunk *chunk, const char *feature)
{
    Waka__Chunk given = *chunk;
    chunk->n_features = 0;
    chunk->features = NULL;
    for (size_t i = 0; i < given.n_features; i++)
        if (!g_str_equal(given.features[i], feature))
            arena_append(arena, chunk, features, given.features[i]);
}

static bool was_typed(const Waka__JobSpec *spec, const char *word)
{
    g_auto(GStrv) words = g_strsplit_set(spec->resource_list, ",=:+", -1);
    return g_strv_contains((const char *const *)words, word);
}

/* So that the job gets the default of its new class or account. */
static void drop_default_qos(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old)
{
    const char *usual =
        access_to_qos(call->arena, call->model->config, old).preferred ?: DEFAULT_NAME;
    if (g_str_equal(spec->qos, usual) && !was_typed(spec, usual))
        spec->qos = "";
}

/* The old class's features could leave the job no node in the new one. */
static void drop_class_features(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old)
{
    const char *const *feature =
        config_credential(call->model->config, CREDENTIAL_CLASS, old->queue)->default_features;
    for (; feature && *feature; feature++) {
        bool stays = was_typed(spec, *feature);
        for (size_t i = 0; i < spec->n_chunks && !stays; i++)
            remove_feature(call->arena, spec->chunks[i], *feature);
    }
}

bool policy_admit_change(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old,
                         GError **error)
{
    bool moves = !g_str_equal(spec->queue, old->queue);
    if (moves || !g_str_equal(spec->account, old->account))
        drop_default_qos(call, spec, old);
    if (moves) {
        drop_class_features(call, spec, old);
        class_sizes_drop_defaults(call, spec, old->queue);
        return check_own_group(call, spec, error) && policy_admit(call, spec, error);
    }
    groups_take(call, spec);
    if (!admit_in_place(call, spec, old, error))
        return false;
    groups_fit_format(call->model, spec);
    return true;
}

bool policy_admit_longer(struct call *call, const Waka__JobSpec *spec,
                         const Waka__JobStatus *status, int64_t walltime_s, GError **error)
{
    Waka__JobSpec longer = *spec;
    longer.walltime_s = walltime_s;
    if (!policy_admit_with_qos(call, &longer, error))
        return false;
    g_autoptr(Policy) policy = policy_new(call->model);
    policy_begin(policy, call->moment.now_s);
    struct job_demand demand =
        demand_of_run(policy_demand(policy, spec), status->shares, status->n_shares);
    for_each_limit (applied, demand.policy->limits[LIMIT_RUNNING]) {
        int64_t added = limits_rate(applied, &demand) * (walltime_s - spec->walltime_s);
        if (measure_declines(applied->measure) &&
            profile_load(&applied->usage->profile, call->moment.now_s) + added > applied->hard)
            return fail(error, REFUSED, "%s would be over its %s (%s)", applied->subject,
                        applied->name, applied->origin);
    }
    return true;
}

void policy_warn_if_unpaid(struct call *call, const Waka__JobSpec *spec)
{
    if (!*spec->account || !*grants_payers(call->arena, call->model, spec->account))
        return;
    struct policy *policy = policy_of_call(call);
    policy->pass++;
    policy->now_s = call->moment.now_s;
    struct job_demand demand = policy_demand(policy, spec);
    struct limit_obstacle why;
    if (account_limits_allow(&demand, &why))
        return;
    g_autofree char *text = limit_text_of_obstacle(&why);
    call_warn(call, "this job will wait%s: %s",
              demand.policy->has_own_nodes ? ", unless it fits on its account's own nodes" : "",
              text);
}

bool policy_admit_count(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *old,
                        int64_t count, GError **error)
{
    if (!call->model->config->has_submit_limits)
        return true;
    struct policy *policy = policy_of_call(call);
    return submit_limits_check(policy_demand(policy, spec).policy,
                               old ? policy_demand(policy, old).policy : NULL, count, error);
}

unsigned policy_flags_of(struct call *call, const Waka__JobSpec *spec)
{
    return policy_demand(policy_of_call(call), spec).policy->flags;
}
