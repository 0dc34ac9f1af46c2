#include "sched/rules/config/account_edits.h"

#include "proto/base/idioms.h"
#include "sched/config/source.h"
#include "sched/config/values.h"
#include "sched/model/job.h"
#include "sched/rules/config/changeparam.h"
#include "sched/rules/config/versions.h"

#define CHANGES_MAX 1000
#define NAME_BYTES_MAX 255
#define VALUE_BYTES_MAX (64 << 10)
#define CAUSE_BYTES_MAX 200

/* A stale file lacks the latest changes too, so older ones need not be kept. */
#define EDITS_KEPT 200

/* So that managers cannot leave an administrator no room. */
#define MANAGED_BYTES_MAX (CONFIG_BYTES_MAX / 4 * 3)

/* Form */

static bool is_of_a_name(const Waka__AccountChange *change)
{
    return change->kind == ACCOUNT_CHANGE(ADD_NAME) || change->kind == ACCOUNT_CHANGE(REMOVE_NAME);
}

static bool is_of_the_account(const Waka__AccountChange *change)
{
    return change->kind == ACCOUNT_CHANGE(ADD_ACCOUNT) ||
           change->kind == ACCOUNT_CHANGE(REMOVE_ACCOUNT);
}

/* What is written into the configuration must come back from it as the same single word. */
static bool check_word(const char *word, const char *forbidden, size_t bytes_max, GError **error)
{
    if (strlen(word) > bytes_max)
        return fail(error, INVALID, "'%.20s...' is past the limit of %zu bytes", word, bytes_max);
    for (const char *at = word; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isgraph(g_utf8_get_char(at)) || strchr("#\\\"'=", *at) ||
            strchr(forbidden, *at))
            return fail(error, INVALID, "'%s' may have no blank, and none of # \\ \" ' = %s", word,
                        forbidden);
    return true;
}

static bool check_name(const char *name, GError **error)
{
    if (!*name || names_include(DEFAULT_NAME, name))
        return fail(error, INVALID, "'%s' is not a name", name);
    return check_word(name, ",:[]", NAME_BYTES_MAX, error);
}

static bool check_attribute(const char *attribute, GError **error)
{
    const struct parameter *row = parameter_find(blocks[CREDENTIAL_ACCOUNT].attributes, attribute);
    if (row && row->type->form && (!row->only || row->only & 1u << CREDENTIAL_ACCOUNT))
        return check_word(attribute, ",", NAME_BYTES_MAX, error);
    return fail(error, INVALID,
                "an account has no attribute %.100s; `waka config reference` lists those of "
                "ACCOUNTCFG",
                attribute);
}

static bool check_change(struct arena *arena, const Waka__AccountChange *change, bool is_first,
                         GError **error)
{
    if (is_of_the_account(change))
        return is_first || fail(error, INVALID, "adding or removing the account must come first");
    if (!check_attribute(change->attribute, error))
        return false;
    if (change->kind == ACCOUNT_CHANGE(SET))
        return check_word(change->value, "", VALUE_BYTES_MAX, error);
    if (!is_of_a_name(change) ||
        !account_attribute_names(NULL, account_attribute_name(arena, change->attribute), NULL))
        return fail(error, INVALID,
                    "only MEMBERULIST, MEMBERGLIST and MANAGERS are added to and taken from");
    return check_name(change->value, error);
}

static bool check_form(struct arena *arena, const Waka__EditAccount *edit, GError **error)
{
    if (!check_name(edit->name, error))
        return false;
    if (names_include("ALL", edit->name))
        return fail(error, INVALID, "%s stands for every account, and cannot name one", edit->name);
    if (edit->n_changes == 0 || edit->n_changes > CHANGES_MAX)
        return fail(error, INVALID, "an edit makes from 1 to %d changes", CHANGES_MAX);
    for (size_t i = 0; i < edit->n_changes; i++)
        if (!check_change(arena, edit->changes[i], i == 0, error))
            return false;
    return true;
}

/* The edit in its plainest terms */

static void add_change(struct arena *arena, Waka__EditAccount *edit, Waka__AccountChange__Kind kind,
                       const char *attribute, const char *value)
{
    Waka__AccountChange *change = arena_message(arena, waka__account_change);
    change->kind = kind;
    change->attribute = (char *)attribute;
    change->value = (char *)value;
    arena_append(arena, edit, changes, change);
}

/* The names that the list has once `change` is made, as a set. */
static void follow_list(struct arena *arena, GTree *names, const Waka__AccountChange *change)
{
    if (change->kind == ACCOUNT_CHANGE(SET))
        g_tree_remove_all(names);
    char **given = arena_words(arena, g_strsplit_set(change->value, ",:[]", -1));
    for (; *given; given++) {
        if (change->kind == ACCOUNT_CHANGE(REMOVE_NAME))
            g_tree_remove(names, keyword_or_name(*given));
        else if (**given)
            g_tree_insert(names, (char *)keyword_or_name(*given), *given);
    }
}

static void add_list_changes(struct arena *arena, Waka__EditAccount *plain,
                             const struct account *account, const Waka__EditAccount *edit,
                             const char *list)
{
    struct account_names before;
    account_attribute_names(account, list, &before);
    g_autoptr(GTree) after = g_tree_new((GCompareFunc)strcmp);
    for (size_t i = 0; i < before.n_items; i++)
        g_tree_insert(after, (char *)before.items[i], (char *)before.items[i]);
    for (size_t i = 0; i < edit->n_changes; i++)
        if (names_include(list, edit->changes[i]->attribute))
            follow_list(arena, after, edit->changes[i]);

    for (GTreeNode *name = g_tree_node_first(after); name; name = g_tree_node_next(name))
        if (!account_names_have(before, g_tree_node_key(name)))
            add_change(arena, plain, ACCOUNT_CHANGE(ADD_NAME), list, g_tree_node_key(name));
    for (size_t i = 0; i < before.n_items; i++)
        if (!g_tree_lookup(after, before.items[i]))
            add_change(arena, plain, ACCOUNT_CHANGE(REMOVE_NAME), list, before.items[i]);
}

static bool is_set_again(struct arena *arena, const Waka__EditAccount *edit, size_t index)
{
    const char *name = account_attribute_name(arena, edit->changes[index]->attribute);
    while (++index < edit->n_changes)
        if (!g_ascii_strcasecmp(edit->changes[index]->attribute, name))
            return true;
    return false;
}

/* Attributes get their proper names, and each list the names that really join or leave it. */
static Waka__EditAccount *plain_edit(struct arena *arena, const struct config *config,
                                     const Waka__EditAccount *edit)
{
    static const char *const lists[] = {"MEMBERULIST", "MEMBERGLIST", "MANAGERS"};
    Waka__EditAccount *plain = arena_message(arena, waka__edit_account);
    plain->name = edit->name;
    for (size_t i = 0; i < edit->n_changes; i++) {
        const Waka__AccountChange *change = edit->changes[i];
        const char *name = account_attribute_name(arena, change->attribute);
        if (is_of_the_account(change))
            add_change(arena, plain, change->kind, "", "");
        else if (!account_attribute_names(NULL, name, NULL) && !is_set_again(arena, edit, i))
            add_change(arena, plain, change->kind, name, change->value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        add_list_changes(arena, plain, account_find(config, edit->name), edit, lists[i]);
    return plain;
}

/* As it would be typed after `waka`, to free. */
static char *command_of(const Waka__EditAccount *edit)
{
    static const char *const signs[] = {"=", "+=", "-="};
    Waka__AccountChange__Kind first =
        edit->n_changes ? edit->changes[0]->kind : ACCOUNT_CHANGE(SET);
    GString *text = g_string_new(CAUSE_ACCOUNT);
    g_string_append_printf(text, "%s %s",
                           first == ACCOUNT_CHANGE(ADD_ACCOUNT)      ? "add"
                           : first == ACCOUNT_CHANGE(REMOVE_ACCOUNT) ? "remove"
                                                                     : "set",
                           edit->name);
    for (size_t i = 0; i < edit->n_changes; i++) {
        const Waka__AccountChange *change = edit->changes[i],
                                  *last = i ? edit->changes[i - 1] : NULL;
        if (text->len > CAUSE_BYTES_MAX) {
            g_string_append_printf(text, " and %zu more", edit->n_changes - i);
            break;
        }
        if (last && is_of_a_name(change) && last->kind == change->kind &&
            g_str_equal(last->attribute, change->attribute))
            g_string_append_printf(text, ",%s", change->value);
        else if (change->kind < G_N_ELEMENTS(signs))
            g_string_append_printf(text, " %s%s%s", change->attribute, signs[change->kind],
                                   change->value);
    }
    return g_string_free(text, false);
}

Waka__ConfigVersion account_edit_version(struct arena *arena, const struct model *model,
                                         const Waka__EditAccount *edit)
{
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    if (!check_form(arena, edit, NULL))
        return version;
    version = *(config_version(model, 0) ?: &version);
    const Waka__EditAccount *plain = plain_edit(arena, model->config, edit);
    account_text_edit(arena, model->config, config_count_changes(model), plain, &version);
    version.cause = arena_keep(arena, command_of(plain), g_free);
    return version;
}

/* The request */

static bool manages(const struct model *model, const Waka__Caller *caller, const char *name)
{
    return account_is_managed_by(account_find(model->config, name), caller->user);
}

bool account_edit_is_plausible(const struct model *model, const Waka__Caller *caller,
                               const Waka__EditAccount *edit)
{
    return level_of_caller(model, caller) == LEVEL_ADMIN1 || manages(model, caller, edit->name);
}

static bool check_right(struct call *call, const Waka__EditAccount *edit, GError **error)
{
    if (call->level == LEVEL_ADMIN1 || !manages(call->model, call->caller, edit->name))
        return call_require(call, LEVEL_ADMIN1, "changing an account that one does not manage",
                            error);
    for (size_t i = 0; i < edit->n_changes; i++)
        if (is_of_the_account(edit->changes[i]) ||
            !names_include("MEMBERULIST MEMBERGLIST", edit->changes[i]->attribute))
            return call_require(call, LEVEL_ADMIN1, "changing more of an account than its members",
                                error);
    return true;
}

static bool check_removal(const struct call *call, const struct account *account, GError **error)
{
    if (account->size > 1)
        return fail(error, WRONG_STATE, "account %s has accounts below it, such as %s",
                    account->name,
                    account_next_child(call->model->config->accounts, account, NULL)->name);
    for_each_job (job, call->model->jobs)
        if (!job_has_ended(job->status) && g_str_equal(job->spec->account, account->name))
            return fail(error, WRONG_STATE,
                        "account %s has jobs, such as %s; DISABLED=TRUE closes it meanwhile",
                        account->name, job_label(job->id).text);
    return true;
}

/* The name may be misspelt, or be a member only through a group. */
static void warn_of_absent_names(struct call *call, const struct account *account,
                                 const Waka__EditAccount *edit)
{
    for (size_t i = 0; i < edit->n_changes; i++) {
        const Waka__AccountChange *change = edit->changes[i];
        const char *list = account_attribute_name(call->arena, change->attribute);
        struct account_names names;
        if (change->kind == ACCOUNT_CHANGE(REMOVE_NAME) &&
            account_attribute_names(account, list, &names) &&
            !account_names_have(names, keyword_or_name(change->value)))
            call_warn(call, "%s is not in the %s of %s", change->value, list, account->name);
    }
}

bool account_edit_check_request(struct call *call, const Waka__EditAccount *edit, GError **error)
{
    if (!check_right(call, edit, error) || !check_form(call->arena, edit, error) ||
        !call_require_format(call, 2, "`waka account`", error))
        return false;
    const struct account *account = account_find(call->model->config, edit->name);
    Waka__AccountChange__Kind first = edit->changes[0]->kind;
    if (first == ACCOUNT_CHANGE(ADD_ACCOUNT))
        return !account || fail(error, WRONG_STATE,
                                "account %s exists; `waka account set` changes it", edit->name);
    if (!account)
        return fail(error, NOT_FOUND, "there is no account %s", edit->name);
    warn_of_absent_names(call, account, edit);
    return first != ACCOUNT_CHANGE(REMOVE_ACCOUNT) || check_removal(call, account, error);
}

/* The result */

static const struct setting *setting_of(const struct config *config, const char *account,
                                        const Waka__AccountChange *change)
{
    return record_find(config, blocks[CREDENTIAL_ACCOUNT].key, account, change->attribute);
}

static bool is_so(const struct config *config, const char *name, const Waka__AccountChange *change)
{
    const struct account *account = account_find(config, name);
    struct account_names names;
    if (is_of_the_account(change))
        return (account != NULL) == (change->kind == ACCOUNT_CHANGE(ADD_ACCOUNT));
    if (account_attribute_names(account, change->attribute, &names))
        return account_names_have(names, change->value) ==
               (change->kind == ACCOUNT_CHANGE(ADD_NAME));
    const struct setting *setting = setting_of(config, name, change);
    return g_str_equal(setting ? setting->value : "", change->value);
}

/* A value becomes what the parser made of it, such as TRUE for yes. */
static bool check_took_effect(const struct config *config, Waka__EditAccount *plain, GError **error)
{
    for (size_t i = 0; i < plain->n_changes; i++) {
        Waka__AccountChange *change = plain->changes[i];
        const struct setting *setting = setting_of(config, plain->name, change);
        if (change->kind == ACCOUNT_CHANGE(SET) && *change->value && setting &&
            g_str_equal(setting->line->key, setting->key))
            change->value = (char *)setting->value;
        if (is_so(config, plain->name, change))
            continue;
        Waka__EditAccount one = *plain;
        one.changes = &change;
        one.n_changes = 1;
        g_autofree char *command = command_of(&one);
        return fail(
            error, REFUSED,
            "nothing was changed: `%s` would have no effect, since an FSTREE or a [DEFAULT] "
            "line says otherwise; edit the configuration itself",
            command);
    }
    return true;
}

/* Whether a site has members at all, and whether an account is open to all, is for ADMIN1. */
static bool check_managers_bounds(struct call *call, const Waka__EditAccount *plain,
                                  const struct config *config, const Waka__ConfigVersion *version,
                                  GError **error)
{
    size_t size_bytes = 0;
    for (size_t i = 0; i < version->n_files; i++)
        size_bytes += version->files[i]->text.len;
    if (config->accounts->has_members != call->model->config->accounts->has_members)
        return call_require(call, LEVEL_ADMIN1,
                            "adding a site's first member, or removing its last,", error);
    for (size_t i = 0; i < plain->n_changes; i++) {
        if (plain->changes[i]->kind != ACCOUNT_CHANGE(ADD_NAME))
            continue;
        if (g_str_equal(plain->changes[i]->value, EVERY_USER))
            return call_require(call, LEVEL_ADMIN1, "opening an account to everybody", error);
        if (size_bytes > MANAGED_BYTES_MAX)
            return call_require(call, LEVEL_ADMIN1, "adding to a configuration this large", error);
    }
    return true;
}

static bool supersedes(const Waka__AccountChange *change, const Waka__AccountChange *older)
{
    return is_of_the_account(change) ||
           (g_str_equal(change->attribute, older->attribute) &&
            (!is_of_a_name(change) || g_str_equal(change->value, older->value)));
}

static void remember(struct arena *arena, const Waka__EditAccount *plain,
                     Waka__ConfigVersion *version)
{
    Waka__ConfigVersion before = *version;
    size_t added = MIN(plain->n_changes, EDITS_KEPT);
    version->account_edits = NULL;
    version->n_account_edits = 0;
    for (size_t i = 0; i < added; i++) {
        Waka__EditAccount *one = arena_message(arena, waka__edit_account);
        one->name = plain->name;
        arena_append(arena, one, changes, plain->changes[i]);
        arena_append(arena, version, account_edits, one);
    }
    for (size_t i = 0; i < before.n_account_edits && version->n_account_edits < EDITS_KEPT; i++) {
        Waka__EditAccount *older = before.account_edits[i];
        bool is_superseded = false;
        for (size_t j = 0; j < added && g_str_equal(older->name, plain->name); j++)
            is_superseded |= supersedes(plain->changes[j], older->changes[0]);
        if (!is_superseded)
            arena_append(arena, version, account_edits, older);
    }
}

bool account_edit_check_result(struct call *call, const Waka__EditAccount *edit,
                               const struct config *config, Waka__ConfigVersion *version,
                               GError **error)
{
    Waka__EditAccount *plain = plain_edit(call->arena, call->model->config, edit);
    if (!check_took_effect(config, plain, error) ||
        !check_managers_bounds(call, plain, config, version, error))
        return false;
    remember(call->arena, plain, version);
    return true;
}

GPtrArray *account_edits_lost(const struct model *model, const struct config *proposed)
{
    const Waka__ConfigVersion *current = config_version(model, 0);
    GPtrArray *lost = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; current && i < current->n_account_edits; i++) {
        const Waka__EditAccount *edit = current->account_edits[i];
        if (is_so(model->config, edit->name, edit->changes[0]) &&
            !is_so(proposed, edit->name, edit->changes[0]))
            g_ptr_array_add(lost, command_of(edit));
    }
    return lost;
}
