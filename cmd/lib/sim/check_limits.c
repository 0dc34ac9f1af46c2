#include "cmd/lib/sim/check_limits.h"

#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/config/named_limits.h"
#include "sched/config/quota_set.h"
#include "sched/policy/groups.h"
#include "sched/resource/gres.h"
#include "sched/text/hostlist.h"

static const char *name_of(const struct model *model, const struct job *job,
                           enum credential_kind kind)
{
    const Waka__JobSpec *spec = job->spec;
    const char *group = counted_group(model->config, spec);
    return (const char *[]){spec->user, group, spec->account, spec->queue, spec->qos}[kind];
}

static const struct credential_settings *
settings_of(const struct model *model, const struct job *job, enum credential_kind kind)
{
    return config_credential(model->config, kind, name_of(model, job, kind));
}

static int64_t amount_of(const struct job *job, enum measure measure, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    int64_t ran_s = (status->suspended_since_s ?: now_s) - status->started_s - status->suspended_s;
    int64_t amounts[MEASURES] = {
        [MEASURE_JOBS] = 1, [MEASURE_WALLTIME_S] = MAX(0, job->spec->walltime_s - ran_s)};
    for (size_t i = 0; i < job->spec->n_chunks; i++) {
        const Waka__Chunk *chunk = job->spec->chunks[i];
        amounts[MEASURE_PROCS] += chunk->count * chunk->unit->procs;
        amounts[MEASURE_MEMORY_MB] += chunk->count * chunk->unit->memory_mb;
        amounts[MEASURE_NODES] +=
            chunk->layout != WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE ? chunk->count : 0;
    }
    if (job->spec->chunks[0]->split) {
        amounts[MEASURE_PROCS] = amounts[MEASURE_MEMORY_MB] = 0;
        for (size_t i = 0; i < status->n_shares; i++) {
            amounts[MEASURE_PROCS] += status->shares[i]->resources->procs;
            amounts[MEASURE_MEMORY_MB] += (int64_t)status->shares[i]->resources->memory_mb;
            amounts[MEASURE_NODES] += status->shares[i]->resources->procs > 0;
        }
    }
    amounts[MEASURE_PROC_SECONDS] = amounts[MEASURE_PROCS] * amounts[MEASURE_WALLTIME_S];
    return amounts[measure];
}

/* One of a job's credentials, or an account above its own. */
struct limit_holder {
    enum credential_kind kind;
    const char *name;
};

/* The account above it, with a NULL name if there is none. */
static struct limit_holder next_holder(const struct model *model, struct limit_holder holder)
{
    holder.name = config_credential(model->config, holder.kind, holder.name)->account.parent;
    return holder;
}

static bool counts_against(const struct model *model, const struct job *job,
                           struct limit_holder holder)
{
    const Waka__RunCharge *charge = job->status->charge;
    if (holder.kind == CREDENTIAL_ACCOUNT && charge && charge->is_on_own_nodes)
        return false;
    struct limit_holder own = {holder.kind, name_of(model, job, holder.kind)};
    while (own.name && !g_str_equal(own.name, holder.name))
        own = next_holder(model, own);
    return own.name != NULL;
}

/* Of the holder's jobs; or of those that also share a credential of another kind with this one. */
static int64_t total_of(const struct model *model, const struct job *job,
                        struct limit_holder holder, enum credential_kind second_kind,
                        enum measure measure, int64_t now_s)
{
    int64_t total = 0;
    for_each_job (other, model->active)
        if (counts_against(model, other, holder) &&
            (second_kind == holder.kind ||
             g_str_equal(name_of(model, other, second_kind), name_of(model, job, second_kind))))
            total += amount_of(other, measure, now_s);
    return total;
}

/* A job that is excused may take others over with it, even within one entry. */
static bool is_excused(const struct model *model, const struct job *job, enum measure measure)
{
    unsigned flags = model->config->system.flags;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        flags |= settings_of(model, job, kind)->flags;
    return flags & (FLAG_IGNORE_USER_JOBS | FLAG_IGNORE_USER_PROCS | FLAG_IGNORE_USER_NODES |
                    FLAG_IGNORE_USER_PROC_SECONDS | FLAG_IGNORE_USER | FLAG_IGNORE_ALL) ||
           settings_of(model, job, CREDENTIAL_QOS)->override_running[measure].set;
}

static bool check_limit(const struct model *model, const struct job *job, const struct limit *limit,
                        struct limit_holder holder, enum credential_kind second_kind,
                        enum measure measure, int64_t now_s, GError **error)
{
    if (!limit->set || amount_of(job, measure, now_s) == 0 ||
        total_of(model, job, holder, second_kind, measure, now_s) <= limit->hard)
        return true;
    for_each_job (other, model->active)
        if (other->status->started_s == now_s && is_excused(model, other, measure))
            return true;
    return fail(error, FAILED, "job %" PRIu64 " takes %s %s over %s", job->id,
                credential_kind_name(holder.kind), holder.name, limit->name);
}

static int64_t gres_held(const struct job *job, const char *kind)
{
    int64_t held = 0;
    for (size_t i = 0; i < job->status->n_shares; i++) {
        const Waka__Resources *resources = job->status->shares[i]->resources;
        held += (int64_t)gres_count_called(resources->gres, resources->n_gres, kind);
    }
    return held;
}

/* It counts what the jobs were given, and not what they asked for. */
static bool check_gres_limit(const struct model *model, const struct job *job,
                             struct limit_holder holder, const struct named_limit *named,
                             int64_t now_s, GError **error)
{
    if (!gres_held(job, named->gres))
        return true;
    enum credential_kind within = named->target.kind;
    int64_t total = 0;
    for_each_job (other, model->active) {
        g_autoptr(GPtrArray) overrides = named_limits_of(settings_of(model, other, CREDENTIAL_QOS),
                                                         NAMED_OVERRIDE, WHOLE_CREDENTIAL);
        if (other->status->started_s == now_s &&
            (overrides->len || is_excused(model, other, MEASURE_JOBS)))
            return true;
        if (counts_against(model, other, holder) &&
            (within == CREDENTIAL_KINDS ||
             g_str_equal(name_of(model, other, within), name_of(model, job, within))))
            total += gres_held(other, named->gres);
    }
    return total <= named->limit.hard ||
           fail(error, FAILED, "job %" PRIu64 " takes %s %s over %s", job->id,
                credential_kind_name(holder.kind), holder.name, named->limit.name);
}

static bool check_gres_limits(const struct model *model, const struct job *job,
                              struct limit_holder holder, int64_t now_s, GError **error)
{
    const struct limit_target targets[] = {
        WHOLE_CREDENTIAL,
        {CREDENTIAL_USER, name_of(model, job, CREDENTIAL_USER)},
        {CREDENTIAL_GROUP, name_of(model, job, CREDENTIAL_GROUP)}};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autoptr(GPtrArray) limits = named_limits_of(
            config_credential(model->config, holder.kind, holder.name), NAMED_RUNNING, targets[i]);
        for_each_named_limit (named, limits)
            if (!check_gres_limit(model, job, holder, named, now_s, error))
                return false;
    }
    return true;
}

static bool check_holder(const struct model *model, const struct job *job,
                         struct limit_holder holder, int64_t now_s, GError **error)
{
    const struct credential_settings *settings =
        config_credential(model->config, holder.kind, holder.name);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        if (!check_limit(model, job, &settings->running[measure], holder, holder.kind, measure,
                         now_s, error))
            return false;
        for (enum credential_kind member = CREDENTIAL_USER; member <= CREDENTIAL_GROUP; member++) {
            const struct limit *limit =
                credential_limit_within(settings, member, name_of(model, job, member), measure);
            if (!check_limit(model, job, limit, holder, member, measure, now_s, error))
                return false;
        }
    }
    return !settings->named_limits || check_gres_limits(model, job, holder, now_s, error);
}

/* What one filter looks at. */
struct limited_credential {
    const char *name;
    char *const *groups;
    size_t n_groups;
    const char *own_group;
};

static struct limited_credential subject_of(const struct job *job, const struct node *node,
                                            enum quota_filter_kind kind)
{
    return (struct limited_credential[]){
        {job->spec->user, job->spec->other_groups, job->spec->n_other_groups, job->spec->group},
        {job->spec->account},
        {""},
        {job->spec->queue},
        {node->name, node->profile->features, node->profile->n_features}}[kind];
}

static bool names(const char *entry, struct limited_credential subject, bool is_host)
{
    return (*entry == '@' && texts_have(subject.groups, subject.n_groups, entry + 1)) ||
           (*entry == '@' && g_strcmp0(entry + 1, subject.own_group) == 0) ||
           (*subject.name && g_pattern_match_simple(entry, subject.name)) ||
           (is_host && (g_str_equal(entry, "@allhosts") || host_has_name(subject.name, entry) ||
                        host_has_name(entry, subject.name)));
}

static bool rule_covers(const struct quota_rule *rule, const struct job *job,
                        const struct node *node)
{
    for (enum quota_filter_kind kind = 0; kind < QUOTA_FILTER_COUNT; kind++) {
        unsigned entries[2] = {0}, hits[2] = {0}; /* Plain, and negated. */
        for (char **entry = rule->filters[kind].entries; entry && *entry; entry++) {
            bool negated = **entry == '!';
            entries[negated]++;
            hits[negated] +=
                names(*entry + negated, subject_of(job, node, kind), kind == QUOTA_HOSTS);
        }
        if (hits[true] || (entries[false] && !hits[false]))
            return false;
    }
    return true;
}

static const struct quota_rule *first_rule(const struct quota_set *set, const struct job *job,
                                           const struct node *node)
{
    for (unsigned i = 0; node && set->enabled && i < set->rules->len; i++)
        if (rule_covers(set->rules->pdata[i], job, node))
            return set->rules->pdata[i];
    return NULL;
}

static int64_t slots_with(const struct model *model, const struct quota_set *set,
                          const struct job *job, const struct node *node)
{
    const struct quota_rule *rule = first_rule(set, job, node);
    int64_t slots = 0;
    for_each_job (other, model->active) {
        for (size_t i = 0; i < other->status->n_shares; i++) {
            const struct node *host = model_node(model, other->status->shares[i]->node);
            bool counts = first_rule(set, other, host) == rule;
            for (enum quota_filter_kind kind = 0; counts && kind < QUOTA_FILTER_COUNT; kind++)
                counts =
                    !rule->filters[kind].each || g_str_equal(subject_of(job, node, kind).name,
                                                             subject_of(other, host, kind).name);
            slots += counts ? other->status->shares[i]->resources->procs : 0;
        }
    }
    return slots;
}

static bool check_set(const struct model *model, const struct quota_set *set, const struct job *job,
                      const struct node *node, GError **error)
{
    const struct quota_rule *rule = first_rule(set, job, node);
    for (unsigned i = 0; rule && i < rule->limits->len; i++) {
        const struct quota_limit *limit = &g_array_index(rule->limits, struct quota_limit, i);
        if (limit->resource == QUOTA_SLOTS && limit->per_memory_mb == 0 &&
            slots_with(model, set, job, node) >
                limit->constant + limit->per_processor * node->profile->capacity->procs)
            return fail(error, FAILED, "job %" PRIu64 " passes the quota %s/%s", job->id, set->name,
                        rule->name);
    }
    return true;
}

bool check_limits(const struct model *model, const struct job *job, int64_t now_s, GError **error)
{
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        for (struct limit_holder holder = {kind, name_of(model, job, kind)}; holder.name;
             holder = next_holder(model, holder))
            if (counts_against(model, job, holder) &&
                !check_holder(model, job, holder, now_s, error))
                return false;
    for (unsigned i = 0; i < model->config->quota_sets->len; i++)
        for (size_t j = 0; j < job->status->n_shares; j++)
            if (!check_set(model, model->config->quota_sets->pdata[i], job,
                           model_node(model, job->status->shares[j]->node), error))
                return false;
    return true;
}
