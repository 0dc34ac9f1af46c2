#include "sched/rules/account/listing.h"

#include "sched/config/account_text.h"
#include "sched/config/table.h"
#include "sched/policy/grants.h"
#include "sched/policy/membership.h"

/* How much the caller is told of an account. */
enum account_sight {
    SIGHT_NONE,
    SIGHT_BALANCE, /* It is above one of the caller's, whose jobs it may have to pay for. */
    SIGHT_WHOLE,
};

struct account_listing {
    struct call *call;
    Waka__JobSpec owner; /* The user who is asked about. */
    const char *default_account;
    enum account_sight *sights; /* By index. */
    Waka__Accounts *reply;
};

static Waka__Account *add_account(struct call *call, Waka__Accounts *reply, const char *name)
{
    const struct account *account = account_find(call->model->config, name);
    Waka__Account *view = arena_message(call->arena, waka__account);
    view->name = arena_printf(call->arena, "%s", name);
    view->allocation = (Waka__Allocation *)grants_of_account(call->model, name);
    arena_append(call->arena, reply, accounts, view);
    if (!account)
        return view;
    int64_t ends_s = membership_ends_s(call->model, account);
    view->is_configured = true;
    view->parent = account->parent ? (char *)account->parent->name : "";
    view->depth = account->depth;
    view->shares = account->settings->shares;
    view->ends_s = ends_s < NEVER_S ? ends_s : 0;
    if (account->disabled_by || ends_s <= call->moment.now_s)
        view->closed_because = arena_keep(call->arena, membership_closure_text(account), g_free);
    return view;
}

static Waka__Accounts *begin_reply(struct call *call)
{
    Waka__Accounts *reply = arena_message(call->arena, waka__accounts);
    reply->has_members = membership_is_enforced(call->model);
    oneof_set(call->reply->account, list, reply);
    return reply;
}

void accounts_reply_with(struct call *call, const char *const *names)
{
    for (Waka__Accounts *reply = begin_reply(call); *names; names++)
        add_account(call, reply, *names);
}

static Waka__Account *add_seen(const struct account_listing *listing, const struct account *account)
{
    Waka__Account *view = add_account(listing->call, listing->reply, account->name);
    view->is_own = account_has_owner(account, &listing->owner);
    view->is_default = g_str_equal(account->name, listing->default_account);
    view->managers = (char **)account->managers.items;
    view->n_managers = account->managers.n_items;
    if (listing->sights[account->index] == SIGHT_WHOLE) {
        view->users = (char **)account->users.items;
        view->n_users = account->users.n_items;
        view->groups = (char **)account->groups.items;
        view->n_groups = account->groups.n_items;
    }
    return view;
}

static void add_details(const struct account_listing *listing, const struct account *account,
                        Waka__Account *view)
{
    struct arena *arena = listing->call->arena;
    const struct config *config = listing->call->model->config;
    for (size_t i = 0; i < config->record->n_settings; i++) {
        const struct setting *setting = config->record->settings[i];
        if (g_str_equal(setting->index, account->name) &&
            g_str_equal(setting->key, blocks[CREDENTIAL_ACCOUNT].key) &&
            !account_attribute_names(NULL, setting->attribute, NULL) &&
            !names_include("PARENT SHARES", setting->attribute))
            arena_append(arena, view, settings,
                         arena_printf(arena, "%s=%s", setting->attribute, setting->value));
    }
    for_each_child(child, config->accounts, account) if (listing->sights[child->index])
        arena_append(arena, view, children, (char *)child->name);
}

/* Without members, every account is anybody's. */
static void choose_sights(const struct account_listing *listing, bool only_own)
{
    const struct call *call = listing->call;
    const struct account_tree *tree = call->model->config->accounts;
    bool sees_all = call->level >= LEVEL_ADMIN3 || !membership_is_enforced(call->model);
    for (unsigned i = tree->count; i-- > 0;) {
        const struct account *account = tree->accounts[i];
        if (account_has_owner(account, &listing->owner) ||
            (!only_own && (sees_all || account_is_managed_by(account, call->caller->user))))
            listing->sights[i] = SIGHT_WHOLE;
        if (listing->sights[i] && account->parent)
            listing->sights[account->parent->index] = SIGHT_BALANCE;
    }
}

static void add_all(const struct account_listing *listing, bool with_removed)
{
    const struct model *model = listing->call->model;
    for (unsigned i = 0; i < model->config->accounts->count; i++)
        if (listing->sights[i])
            add_seen(listing, model->config->accounts->accounts[i]);
    for (struct key key = KEY(ALLOCATION, 0, ""); with_removed && model_next(model, &key);)
        if (!account_find(model->config, key.name))
            add_account(listing->call, listing->reply, key.name);
}

static bool add_one(const struct account_listing *listing, const char *name, GError **error)
{
    struct call *call = listing->call;
    const struct account *account = account_find(call->model->config, name);
    if (!account && !grants_of_account(call->model, name))
        return fail(error, NOT_FOUND, "there is no account %s", name);
    if (!(account && listing->sights[account->index]) &&
        !call_require(call, LEVEL_ADMIN3, "showing other people's accounts", error))
        return false;
    if (account)
        add_details(listing, account, add_seen(listing, account));
    else
        add_account(call, listing->reply, name);
    return true;
}

bool accounts_list(struct call *call, GError **error)
{
    const Waka__AskAccounts *asked = call->request->account->list;
    const Waka__Caller *caller = call->caller;
    struct account_listing listing = {call, WAKA__JOB_SPEC__INIT,
                                      .sights = arena_array(call->arena, enum account_sight,
                                                            call->model->config->accounts->count),
                                      .reply = begin_reply(call)};
    listing.owner.user = *asked->user ? asked->user : caller->user;
    if (g_str_equal(listing.owner.user, caller->user)) {
        listing.owner.group = caller->group;
        listing.owner.other_groups = caller->groups;
        listing.owner.n_other_groups = caller->n_groups;
    } else if (!call_require(call, LEVEL_ADMIN3, "listing another user's accounts", error)) {
        return false;
    }
    listing.default_account = membership_default(call->model, &listing.owner, call->moment.now_s);
    choose_sights(&listing, *asked->user);
    if (*asked->name)
        return add_one(&listing, asked->name, error);
    add_all(&listing, call->level >= LEVEL_ADMIN3 && !*asked->user);
    return true;
}
