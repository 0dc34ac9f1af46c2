/* The rules for applying, showing and rolling back the configuration. */
#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/config/diff.h"
#include "sched/config/parse.h"
#include "sched/rules/config/account_edits.h"
#include "sched/rules/config/apply_checks.h"
#include "sched/rules/config/changeparam.h"
#include "sched/rules/config/dry_run.h"
#include "sched/rules/config/proposal.h"
#include "sched/rules/config/versions.h"
#include "sched/rules/dispatch.h"

#define WARNINGS_MAX 100
#define LOG_PAGE_ENTRIES 10
#define CHANGE_BYTES_MAX (64 << 10)

/* Checking */

static void pass_on_warnings(struct call *call, const struct record *record, size_t first)
{
    unsigned count = 0;
    for (size_t i = first; i < record->n_lines; i++) {
        if (record->lines[i]->warns && ++count <= WARNINGS_MAX) {
            g_autofree char *warning = config_line_format(record->lines[i]);
            call_warn(call, "%s", warning);
        }
    }
    if (count > WARNINGS_MAX)
        call_warn(call, "and %u more, which `waka config check` shows", count - WARNINGS_MAX);
}

static bool is_silently_unused(const Waka__ConfigLine *line)
{
    return !line->warns && (line->verdict == VERDICT(IGNORED) || line->overridden);
}

static void name_changes_without_effect(struct call *call, const struct config *config)
{
    g_autoptr(GPtrArray) changed =
        config_changed_lines(call->model->config, config, is_silently_unused);
    for (unsigned i = 0; i < MIN(changed->len, WARNINGS_MAX); i++) {
        const Waka__ConfigLine *line = changed->pdata[i];
        g_autofree char *why = config_line_message(line);
        call_warn(call, "%s:%u: this change to %s has no effect%s%s", line->file, line->number,
                  line->key, *why ? ": " : "", why);
    }
    if (changed->len > WARNINGS_MAX)
        call_warn(call, "and %u more changes have no effect", changed->len - WARNINGS_MAX);
}

static void warn_of_lost_changes(struct call *call, const struct config *config)
{
    g_autoptr(GPtrArray) lost = config_lost_changes(call->model, config);
    for (unsigned i = 0; i < MIN(lost->len, WARNINGS_MAX); i++)
        call_warn(call, "this undoes `changeparam %s`",
                  ((const Waka__ConfigLine *)lost->pdata[i])->text);
    g_autoptr(GPtrArray) undone = account_edits_lost(call->model, config);
    for (unsigned i = 0; i < MIN(undone->len, WARNINGS_MAX); i++)
        call_warn(call, "this undoes `waka %s`", (const char *)undone->pdata[i]);
}

static void warn_of_membership(struct call *call, const struct config *config)
{
    bool has_members = config->accounts->has_members;
    if (has_members == call->model->config->accounts->has_members)
        return;
    if (!has_members)
        call_warn(call,
                  "no account has members any more, so anybody may name any account, or none");
    else if (call->model->cluster->last_job_id)
        call_warn(call, "from now on every job needs an account that its owner belongs to");
}

static bool check_expected(const struct call *call, GError **error)
{
    return config_check_expected(call->request->config->expected,
                                 call->model->cluster->config_version, error);
}

static bool check_objections(const struct call *call, const GPtrArray *objections, GError **error)
{
    if (!objections->len || call->request->config->force)
        return true;
    g_autoptr(GString) list = g_string_new("");
    for (unsigned i = 0; i < MIN(objections->len, WARNINGS_MAX); i++)
        g_string_append_printf(list, "\n%s", (const char *)objections->pdata[i]);
    if (objections->len > WARNINGS_MAX)
        g_string_append_printf(list, "\nand %u more", objections->len - WARNINGS_MAX);
    return fail(error, REFUSED, "nothing was changed; mend this, or insist with --force:%s",
                list->str);
}

/* Writing */

static bool have_same_bytes(ProtobufCBinaryData left, ProtobufCBinaryData right)
{
    return left.len == right.len && (!left.len || !memcmp(left.data, right.data, left.len));
}

static bool is_in_force(const struct model *model, const Waka__ConfigVersion *version)
{
    const Waka__ConfigVersion *current = config_version(model, 0);
    bool is_same = current && current->n_files == version->n_files;
    for (size_t i = 0; is_same && i < version->n_files; i++)
        is_same = have_same_bytes(current->files[i]->text, version->files[i]->text);
    return is_same;
}

/* A file that takes in what `changeparam` or `waka account` did is news, though its text is that in
 * force. */
static bool is_applied(const struct model *model, const Waka__ConfigVersion *version)
{
    return is_in_force(model, version) && config_count_changes(model) == 0 &&
           config_version(model, 0)->n_account_edits == 0;
}

/* The same text from another place is no new version, but `schedctl -R` must look there. */
static void follow_path(struct call *call, ProtobufCBinaryData path)
{
    Waka__ConfigVersion current = *config_version(call->model, 0);
    if (!path.len || have_same_bytes(current.path, path))
        return;
    current.path = path;
    draft_put(call->draft, KEY(CONFIG, current.number, ""), &current);
}

/* `config` is the reading of `version`. NULL leaves the version in force. Always true. */
static bool enact(struct call *call, const Waka__ConfigVersion *version, struct config *config)
{
    if (version) {
        warn_of_membership(call, config);
        model_expect_config(call->draft->model, version, config);
    }
    Waka__ConfigApplied *applied = call_answer(call, config, apply);
    applied->unchanged = !version;
    applied->number =
        version ? config_put_version(call->draft, version) : call->model->cluster->config_version;
    if (call->level == LEVEL_ADMIN1 && level_of_caller(call->model, call->caller) < LEVEL_ADMIN1)
        call_warn(call, "%s is no longer ADMIN1 here; root on a replica always is",
                  call->caller->user);
    return true;
}

/* All that `apply` says of a sound file, for `plan` to say too. */
static bool check_file(struct call *call, const Waka__ConfigVersion *version,
                       const struct config *config, GError **error)
{
    if (!check_expected(call, error))
        return false;
    if (!is_applied(call->model, version)) {
        g_autoptr(GPtrArray) objections = config_objections(call->model, version, config);
        if (!check_objections(call, objections, error))
            return false;
    }
    warn_of_lost_changes(call, config);
    name_changes_without_effect(call, config);
    pass_on_warnings(call, config->record, 0);
    return true;
}

static bool apply(struct call *call, GError **error)
{
    Waka__ConfigVersion version;
    g_autoptr(Config) config = config_proposal_read(call, &version, error);
    if (!config || !check_file(call, &version, config, error))
        return false;
    if (!is_applied(call->model, &version))
        return enact(call, &version, config);
    follow_path(call, version.path);
    return enact(call, NULL, NULL);
}

static const Waka__ConfigVersion *find_version(const struct call *call, uint64_t number,
                                               GError **error)
{
    static const Waka__ConfigVersion none = WAKA__CONFIG_VERSION__INIT;
    const Waka__ConfigVersion *version = config_version(call->model, number);
    if (version || number == 0)
        return version ?: &none;
    uint64_t newest = call->model->cluster->config_version;
    return fail_null(error, NOT_FOUND, "version %" PRIu64 " %s; the one in force is %" PRIu64,
                     number, number > newest ? "does not exist" : "is no longer kept", newest);
}

/* The version was accepted once, and undoing what came after is the purpose. Only a loss of what
 * has been stored since then stops it. */
static bool roll_back(struct call *call, GError **error)
{
    const Waka__ConfigVersion *old =
        find_version(call, call->request->config->rollback->number, error);
    if (!old || !check_expected(call, error))
        return false;
    Waka__ConfigVersion version;
    g_autoptr(Config) config = config_proposal_read(call, &version, error);
    if (!config)
        return false;
    g_autoptr(GPtrArray) objections = g_ptr_array_new_with_free_func(g_free);
    config_add_losses(objections, call->model, config);
    if (!check_objections(call, objections, error))
        return false;
    warn_of_lost_changes(call, config);
    pass_on_warnings(call, config->record, 0);
    return enact(call, is_in_force(call->model, &version) ? NULL : &version, config);
}

static bool change(struct call *call, GError **error)
{
    const char *line = call->request->config->change->line;
    if (strlen(line) > CHANGE_BYTES_MAX)
        return fail(error, INVALID, "a change may have at most %d KiB", CHANGE_BYTES_MAX >> 10);
    g_autoptr(Config) alone = strpbrk(line, "\r\n#{") ? NULL : config_of_text(line);
    if (!alone || alone->record->n_lines != 1)
        return fail(error, INVALID, "a change is one line, such as `RESERVATIONDEPTH 4`");
    if (!check_expected(call, error))
        return false;
    const Waka__ConfigLine *read = alone->record->lines[0];
    g_autofree char *message = config_line_message(read);
    if (read->verdict == VERDICT(IGNORED)) {
        call_warn(call, "%s is ignored: %s", read->key, message);
        return enact(call, NULL, NULL);
    }
    /* What depends on a reservation's other lines is judged among them, below. */
    if (read->verdict != VERDICT(USED) &&
        (read->verdict == VERDICT(UNKNOWN) || !alone->record->n_settings))
        return fail(error, INVALID, "%s", message);
    Waka__ConfigVersion version;
    g_autoptr(Config) config = config_proposal_read(call, &version, error);
    if (!config)
        return false;
    const Waka__ConfigLine *added = config->record->lines[config->record->n_lines - 1];
    g_autoptr(GPtrArray) objections = g_ptr_array_new_with_free_func(g_free);
    if (added->stop != STOP(NEVER))
        g_ptr_array_add(objections, config_line_message(added));
    config_add_losses(objections, call->model, config);
    if (!check_objections(call, objections, error))
        return false;
    pass_on_warnings(call, config->record, config->record->n_lines - 1);
    return enact(call, &version, config);
}

static bool warns(const Waka__ConfigLine *line)
{
    return line->warns;
}

/* A manager is not held to what an administrator has insisted on in the same line. */
static bool check_edited_lines(struct call *call, const struct config *config, GError **error)
{
    g_autoptr(GPtrArray) lines = config_changed_lines(call->model->config, config, warns);
    g_autoptr(GPtrArray) objections = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < lines->len && call->level == LEVEL_ADMIN1; i++) {
        const Waka__ConfigLine *line = lines->pdata[i];
        g_autofree char *message = config_line_message(line);
        if (line->stop == STOP(NEVER) || call->request->config->force)
            call_warn(call, "%s", message);
        else
            g_ptr_array_add(objections, g_steal_pointer(&message));
    }
    return check_objections(call, objections, error);
}

static bool edit_account(struct call *call, GError **error)
{
    const Waka__EditAccount *edit = call->request->config->edit_account;
    if (!account_edit_check_request(call, edit, error) || !check_expected(call, error))
        return false;
    Waka__ConfigVersion version;
    g_autoptr(Config) config = config_proposal_read(call, &version, error);
    return config && account_edit_check_result(call, edit, config, &version, error) &&
           check_edited_lines(call, config, error) &&
           enact(call, is_in_force(call->model, &version) ? NULL : &version, config);
}

/* Reading */

static bool show(struct call *call, GError **error)
{
    const Waka__ConfigVersion *version =
        find_version(call, call->request->config->show->number, error);
    if (version)
        oneof_set(call->reply->config, show, (Waka__ConfigVersion *)version);
    return version != NULL;
}

static bool show_log(struct call *call, GError **error)
{
    const Waka__ConfigVersion *version =
        find_version(call, call->request->config->log->number, error);
    if (!version)
        return false;
    Waka__ConfigLog *log = call_answer(call, config, log);
    while (version && version->number && log->n_entries < LOG_PAGE_ENTRIES) {
        const Waka__ConfigVersion *before =
            version->number > 1 ? config_version(call->model, version->number - 1) : NULL;
        Waka__ConfigLogEntry *entry = arena_add(call->arena, log, entries);
        entry->version = arena_copy(call->arena, version);
        entry->version->n_files = 0;
        if (before || version->number == 1)
            entry->diff = arena_keep(call->arena, config_diff(before, version), g_free);
        version = before;
    }
    log->next_number = version ? version->number : 0;
    return true;
}

static bool plan(struct call *call, GError **error)
{
    Waka__ConfigVersion version;
    g_autoptr(Config) config = config_proposal_read(call, &version, error);
    if (!config)
        return false;
    Waka__ConfigPlan *plan = config_rehearse(call->arena, call->model, call->moment, &version);
    plan->number = call->model->cluster->config_version;
    plan->in_force = is_applied(call->model, &version);
    g_autoptr(GError) refusal = NULL;
    if (!check_file(call, &version, config, &refusal))
        plan->refusal = arena_printf(call->arena, "%s", refusal->message);
    oneof_set(call->reply->config, plan, plan);
    return true;
}

#define VERB(name) WAKA__CONFIG_REQUEST__VERB_##name

const struct rule config_rules[] = {
    {VERB(APPLY), "changing the configuration", RULE_WRITE, LEVEL_ADMIN1, apply},
    {VERB(ROLLBACK), "changing the configuration", RULE_WRITE, LEVEL_ADMIN1, roll_back},
    {VERB(CHANGE), "changing the configuration", RULE_WRITE, LEVEL_ADMIN1, change},
    {VERB(EDIT_ACCOUNT), "changing an account", RULE_WRITE, LEVEL_USER, edit_account},
    {VERB(SHOW), "reading the configuration", RULE_READ, LEVEL_ADMIN3, show},
    {VERB(LOG), "reading the configuration", RULE_READ, LEVEL_ADMIN3, show_log},
    {VERB(PLAN), "rehearsing a configuration", RULE_QUESTION, LEVEL_ADMIN3, plan},
    {0},
};
