/* Accounts, their users and the QOS, each with its limits, in the shape that Slurm's tools expect.
 * Of a user other than the caller only the name is known, and so no account that a group gives. */
#include "proto/base/idioms.h"
#include "sched/config/named_limits.h"
#include "sched/policy/access.h"
#include "sched/policy/grants.h"
#include "sched/policy/groups.h"
#include "sched/policy/membership.h"
#include "sched/resource/gres.h"
#include "sched/rules/policy/reports.h"

enum {
    USERS_NAMED_MAX = 100
};

/* Limits */

static void lower(int64_t *ceiling, const struct limit *limit)
{
    if (limit->set && (*ceiling < 0 || limit->hard < *ceiling))
        *ceiling = limit->hard;
}

static void lower_named(struct arena *arena, Waka__Ceilings *ceilings,
                        const struct credential_settings *settings, enum named_limit_kind kind,
                        struct limit_target target)
{
    g_autoptr(GPtrArray) limits = named_limits_of(settings, kind, target);
    for_each_named_limit (named, limits) {
        uint32_t count = MIN(named->limit.hard, UINT32_MAX);
        Waka__Gres *known = gres_find(ceilings->gres, ceilings->n_gres, named->gres);
        if (kind == NAMED_SUBMITTED)
            lower(&ceilings->submitted_jobs, &named->limit);
        else if (named->limit.set && known)
            known->count = MIN(known->count, count);
        else if (named->limit.set)
            arena_append(arena, ceilings, gres, gres_new(arena, named->gres, count));
    }
}

static const struct limit *running_limit(const struct credential_settings *settings,
                                         struct limit_target target, enum measure measure)
{
    return target.kind == CREDENTIAL_KINDS
               ? &settings->running[measure]
               : credential_limit_within(settings, target.kind, target.name, measure);
}

static void lower_running(struct arena *arena, Waka__Ceilings *ceilings,
                          const struct credential_settings *settings, struct limit_target target)
{
    lower(&ceilings->jobs, running_limit(settings, target, MEASURE_JOBS));
    lower(&ceilings->procs, running_limit(settings, target, MEASURE_PROCS));
    lower(&ceilings->nodes, running_limit(settings, target, MEASURE_NODES));
    lower(&ceilings->memory_mb, running_limit(settings, target, MEASURE_MEMORY_MB));
    lower_named(arena, ceilings, settings, NAMED_RUNNING, target);
    lower_named(arena, ceilings, settings, NAMED_SUBMITTED, target);
}

static void lower_each_job(struct arena *arena, Waka__Ceilings *ceilings,
                           const struct credential_settings *settings)
{
    lower(&ceilings->procs, &settings->job_procs);
    lower(&ceilings->nodes, &settings->job_nodes);
    lower(&ceilings->walltime_s, &settings->job_walltime_s);
    lower_named(arena, ceilings, settings, NAMED_JOB_MAX, WHOLE_CREDENTIAL);
}

static Waka__Ceilings *no_ceilings(struct arena *arena)
{
    Waka__Ceilings *none = arena_message(arena, waka__ceilings);
    none->jobs = none->submitted_jobs = none->procs = none->nodes = -1;
    none->memory_mb = none->walltime_s = -1;
    return none;
}

static Waka__Association *new_association(struct arena *arena,
                                          const struct credential_settings *settings)
{
    Waka__Association *row = arena_message(arena, waka__association);
    row->shares = settings->shares;
    row->priority = settings->priority;
    row->granted_ms = -1;
    row->together = no_ceilings(arena);
    row->each_user = no_ceilings(arena);
    row->each_job = no_ceilings(arena);
    lower_running(arena, row->together, settings, WHOLE_CREDENTIAL);
    lower_running(arena, row->each_user, settings, (struct limit_target){CREDENTIAL_USER, ""});
    lower_each_job(arena, row->each_job, settings);
    return row;
}

/* Accounts and users */

static void add_qos_of(const struct call *call, Waka__Association *row, const Waka__JobSpec *owner)
{
    struct access access = access_to_qos(call->arena, call->model->config, owner);
    const char *usual = access.preferred ?: DEFAULT_NAME;
    arena_append(call->arena, row, qos, (char *)usual);
    for (const char *const *name = access.names; name && *name; name++)
        if (!g_str_equal(*name, usual))
            arena_append(call->arena, row, qos, (char *)*name);
}

static Waka__JobSpec owner_called(const struct call *call, const char *user)
{
    Waka__JobSpec owner = WAKA__JOB_SPEC__INIT;
    owner.user = (char *)user;
    owner.queue = DEFAULT_CLASS;
    if (*user && g_str_equal(user, call->caller->user)) {
        owner.group = call->caller->group;
        groups_take(call, &owner);
    }
    return owner;
}

/* What a job has by no user and no account. */
static Waka__Association *describe_top(const struct call *call)
{
    Waka__Association *row = new_association(call->arena, &credential_unset);
    Waka__JobSpec nobody = owner_called(call, "");
    add_qos_of(call, row, &nobody);
    return row;
}

static int64_t shares_within(const struct config *config, const struct account *account,
                             const char *user)
{
    const struct user_shares *own =
        account->user_shares ? g_hash_table_lookup(account->user_shares, user) : NULL;
    return own ? own->shares : config_credential(config, CREDENTIAL_USER, user)->shares;
}

static Waka__Association *describe_account(const struct call *call, const struct account *account)
{
    Waka__Association *row = new_association(call->arena, account->settings);
    Waka__JobSpec nobody = owner_called(call, "");
    nobody.account = row->account = (char *)account->name;
    row->parent = account->parent ? (char *)account->parent->name : "";
    row->depth = account->depth;
    add_qos_of(call, row, &nobody);
    for (size_t i = 0; i < account->users.n_items; i++)
        row->member_shares += shares_within(call->model->config, account, account->users.items[i]);
    const Waka__Allocation *allocation = grants_of_account(call->model, account->name);
    row->granted_ms = allocation ? 0 : -1;
    for (size_t i = 0; allocation && i < allocation->n_grants; i++) {
        const Waka__Grant *grant = allocation->grants[i];
        if (grant->from_s <= call->moment.now_s && !grant_has_ended(grant, call->moment.now_s))
            row->granted_ms += grant->amount_ms;
    }
    return row;
}

/* `account` may be NULL. */
static Waka__Association *describe_user(const struct call *call, Waka__JobSpec owner,
                                        const struct account *account)
{
    const struct model *model = call->model;
    Waka__Association *row =
        new_association(call->arena, config_credential(model->config, CREDENTIAL_USER, owner.user));
    enum level level = level_of_user(model, owner.user);
    row->user = owner.user;
    row->level = level ? (char *)level_name(level) : "";
    row->default_account = (char *)membership_default(model, &owner, call->moment.now_s);
    row->each_user = row->together;
    if (account) {
        row->shares = shares_within(model->config, account, owner.user);
        owner.account = row->account = (char *)account->name;
        row->depth = account->depth + 1;
        lower_running(call->arena, row->together, account->settings,
                      (struct limit_target){CREDENTIAL_USER, owner.user});
        lower_each_job(call->arena, row->each_job, account->settings);
    }
    add_qos_of(call, row, &owner);
    return row;
}

struct association_report {
    const struct call *call;
    Waka__Associations *reply;
    Waka__Associations *members; /* The users' rows, by the index of their account. */
    bool *is_shown;              /* Likewise. */
};

static void add_member(const struct association_report *report, Waka__JobSpec owner,
                       const struct account *account)
{
    arena_append(report->call->arena, &report->members[account->index], associations,
                 describe_user(report->call, owner, account));
    for (; account; account = account->parent)
        report->is_shown[account->index] = true;
}

/* Without members, every account is anybody's. */
static void add_user(const struct association_report *report, const char *user, bool is_named)
{
    const struct call *call = report->call;
    const struct account_tree *tree = call->model->config->accounts;
    Waka__JobSpec owner = owner_called(call, user);
    if (!membership_is_enforced(call->model)) {
        arena_append(call->arena, report->reply, associations, describe_user(call, owner, NULL));
        for (unsigned i = 0; is_named && i < tree->count; i++)
            add_member(report, owner, tree->accounts[i]);
        return;
    }
    g_autoptr(GPtrArray) accounts = accounts_of_owner(call->model->config, &owner);
    for (unsigned i = 0; i < accounts->len; i++)
        add_member(report, owner, accounts->pdata[i]);
}

static void add_names(GTree *names, const struct config *config, enum credential_kind kind)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->credentials[kind]);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        g_tree_insert(names, name, name);
}

static void add_all_users(const struct association_report *report)
{
    const struct config *config = report->call->model->config;
    g_autoptr(GTree) users = g_tree_new((GCompareFunc)strcmp);
    g_tree_insert(users, report->call->caller->user, NULL);
    add_names(users, config, CREDENTIAL_USER);
    for (unsigned i = 0; i < config->accounts->count; i++) {
        const struct account *account = config->accounts->accounts[i];
        report->is_shown[i] = true;
        for (size_t j = 0; j < account->users.n_items; j++)
            g_tree_insert(users, (void *)account->users.items[j], NULL);
    }
    g_tree_remove(users, DEFAULT_NAME);
    g_tree_remove(users, EVERY_USER);
    for (GTreeNode *user = g_tree_node_first(users); user; user = g_tree_node_next(user))
        add_user(report, g_tree_node_key(user),
                 g_str_equal(g_tree_node_key(user), report->call->caller->user));
}

static void add_all_qos(const struct call *call, Waka__Associations *reply)
{
    const struct config *config = call->model->config;
    g_autoptr(GTree) names = g_tree_new((GCompareFunc)strcmp);
    add_names(names, config, CREDENTIAL_QOS);
    g_tree_insert(names, DEFAULT_NAME, NULL);
    for (GTreeNode *name = g_tree_node_first(names); name; name = g_tree_node_next(name)) {
        Waka__Association *row = new_association(
            call->arena, config_credential(config, CREDENTIAL_QOS, g_tree_node_key(name)));
        arena_append(call->arena, row, qos, g_tree_node_key(name));
        arena_append(call->arena, reply, qos, row);
    }
}

bool report_associations(struct call *call, GError **error)
{
    const Waka__AskAssociations *asked = call->request->policy->associations;
    const struct account_tree *tree = call->model->config->accounts;
    if (asked->n_users > USERS_NAMED_MAX)
        return fail(error, INVALID, "at most %d users can be named at once", USERS_NAMED_MAX);
    struct association_report report = {call, call_answer(call, policy, associations),
                                        arena_array(call->arena, Waka__Associations, tree->count),
                                        arena_array(call->arena, bool, tree->count)};
    arena_append(call->arena, report.reply, associations, describe_top(call));
    for (size_t i = 0; i < asked->n_users; i++) {
        if (!g_str_equal(asked->users[i], call->caller->user) &&
            !call_require(call, LEVEL_ADMIN3, "listing another user's accounts", error))
            return false;
        add_user(&report, asked->users[i], true);
    }
    if (!asked->n_users && call->level >= LEVEL_ADMIN3)
        add_all_users(&report);
    else if (!asked->n_users)
        add_user(&report, call->caller->user, true);

    for (unsigned i = 0; i < tree->count; i++) {
        if (report.is_shown[i])
            arena_append(call->arena, report.reply, associations,
                         describe_account(call, tree->accounts[i]));
        for (size_t j = 0; j < report.members[i].n_associations; j++)
            arena_append(call->arena, report.reply, associations,
                         report.members[i].associations[j]);
    }
    add_all_qos(call, report.reply);
    return true;
}
