#include "sched/rules/config/proposal.h"

#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/config/parse.h"
#include "sched/resource/gres.h"
#include "sched/rules/config/account_edits.h"
#include "sched/rules/config/changeparam.h"
#include "sched/rules/config/lint.h"
#include "sched/rules/config/versions.h"

#define PATH_BYTES_MAX 4096

struct config_proposal {
    const Waka__ConfigVersion *version;
    GPtrArray *nodes;      /* Of Waka__Node, for the warnings. */
    struct config *config; /* NULL until it is parsed, or if the text is too large. */
};

static const Waka__ConfigVersion no_version = WAKA__CONFIG_VERSION__INIT;

/* The text */

static Waka__ConfigVersion of_files(struct arena *arena, const Waka__ApplyConfig *apply)
{
    Waka__ConfigVersion version = no_version;
    version.n_files = apply->n_files;
    version.files = apply->files;
    version.path = apply->path;
    if (apply->n_files)
        version.cause = arena_printf(arena, "applied %s", apply->files[0]->name);
    return version;
}

static Waka__ConfigVersion rolled_back(struct arena *arena, const struct model *model,
                                       uint64_t number)
{
    Waka__ConfigVersion version = *(config_version(model, number) ?: &no_version);
    version.cause = arena_printf(arena, CAUSE_ROLLED_BACK "%" PRIu64, version.number);
    return version;
}

/* The last line read wins, so the new one goes at the end of the last file that says anything. */
static Waka__ConfigVersion with_line_added(struct arena *arena, const struct model *model,
                                           const char *line)
{
    const Waka__ConfigVersion *current = config_version(model, 0) ?: &no_version;
    const struct record *record = model->config->record;
    const char *last_name = record->n_lines ? record->lines[record->n_lines - 1]->file : "";
    Waka__ConfigVersion version = *current;
    version.n_files = MAX(current->n_files, 1);
    version.files = arena_array(arena, Waka__ConfigFile *, version.n_files);
    size_t last = 0;
    for (size_t i = 0; i < current->n_files; i++) {
        version.files[i] = current->files[i];
        last = g_str_equal(current->files[i]->name, last_name) ? i : last;
    }
    Waka__ConfigFile *file = arena_message(arena, waka__config_file);
    file->name = current->n_files ? current->files[last]->name : "waka.cfg";
    g_autofree char *text =
        binary_to_string(current->n_files ? current->files[last]->text : file->text);
    g_strchomp(text);
    if (g_str_has_suffix(text, "\\"))
        text[strlen(text) - 1] = '\0';
    file->text = binary_of_string(arena_printf(arena, "%s%s%s\n", text, *text ? "\n" : "", line));
    version.files[last] = file;
    version.cause = arena_printf(arena, CAUSE_CHANGED "%.200s", line);
    version.cause = arena_keep(arena, g_utf8_make_valid(version.cause, -1), g_free);
    return version;
}

static Waka__ConfigVersion proposed_version(struct arena *arena, const struct model *model,
                                            const Waka__ConfigRequest *request)
{
    switch (request->verb_case) {
    case VERB_CASE(CONFIG, ROLLBACK):
        return rolled_back(arena, model, request->rollback->number);
    case VERB_CASE(CONFIG, CHANGE):
        return with_line_added(arena, model, request->change->line);
    case VERB_CASE(CONFIG, EDIT_ACCOUNT):
        return account_edit_version(arena, model, request->edit_account);
    case VERB_CASE(CONFIG, PLAN):
        return of_files(arena, request->plan);
    default:
        return of_files(arena, request->apply);
    }
}

/* Its parse */

static bool check_size(const Waka__ConfigVersion *version, GError **error)
{
    size_t size_bytes = 0, longest_name = version->path.len;
    for (size_t i = 0; i < version->n_files; i++) {
        size_bytes += version->files[i]->text.len;
        longest_name = MAX(longest_name, strlen(version->files[i]->name));
    }
    if (version->n_files == 0)
        return fail(error, INVALID, "a configuration needs a file, even if that is empty");
    if (version->n_files > CONFIG_FILES_MAX || size_bytes > CONFIG_BYTES_MAX ||
        longest_name > PATH_BYTES_MAX)
        return fail(error, INVALID,
                    "the configuration is past the limit of %d files, %d MiB or %d bytes to a name",
                    CONFIG_FILES_MAX, CONFIG_BYTES_MAX >> 20, PATH_BYTES_MAX);
    return true;
}

static struct config_proposal *proposal_of(const struct model *model,
                                           const Waka__ConfigVersion *version)
{
    struct config_proposal *proposal =
        new_struct(struct config_proposal, message_copy(version),
                   g_ptr_array_new_with_free_func((GDestroyNotify)message_unref));
    for (unsigned i = 0; i < model->nodes->len; i++)
        g_ptr_array_add(proposal->nodes, (void *)message_ref(model_node_at(model, i)->record));
    return proposal;
}

struct config_proposal *config_proposal_new(const struct model *model,
                                            const Waka__ConfigRequest *request)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__ConfigVersion version = proposed_version(arena, model, request);
    return proposal_of(model, &version);
}

void config_proposal_free(struct config_proposal *proposal)
{
    message_unref(proposal->version);
    g_ptr_array_unref(proposal->nodes);
    config_free(proposal->config);
    g_free(proposal);
}

void config_proposal_parse(struct config_proposal *proposal)
{
    if (!check_size(proposal->version, NULL))
        return;
    proposal->config = config_of_version(proposal->version);
    if (config_is_sound(proposal->config, NULL))
        config_lint(proposal->config, proposal->nodes);
}

struct config *config_proposal_read(const struct call *call, Waka__ConfigVersion *version,
                                    GError **error)
{
    *version = proposed_version(call->arena, call->model, call->request->config);
    if (!check_size(version, error))
        return NULL;
    const struct config_proposal *prepared = call->prepared;
    if (!prepared || !prepared->config ||
        !config_versions_have_same_files(prepared->version, version)) {
        struct config_proposal *own = proposal_of(call->model, version);
        config_proposal_parse(own);
        prepared = arena_keep(call->arena, own, (GDestroyNotify)config_proposal_free);
    }
    g_autoptr(Config) config = config_share(prepared->config);
    if (!config_is_sound(config, error) ||
        ((config->has_node_programs || config->power.down_program) &&
         !call_require_format(call, 2, "a hook in NODECFG, or power saving,", error)) ||
        (config->has_gres_types && !call_require_format(call, FORMAT_WITH_GRES_TYPES,
                                                        "a generic resource with a type", error)))
        return NULL;
    /* 0.1.0 stored lines such as ALIST without effect, and those must not stop other changes. */
    if (config->accounts->is_in_use && !call->model->config->accounts->is_in_use &&
        !call_require_format(call, 2, "a tree of accounts, with members, shares or rates,", error))
        return NULL;
    if (config->format_2_setting && !call->model->config->format_2_setting &&
        !call_require_format(call, 2, config->format_2_setting, error))
        return NULL;
    return g_steal_pointer(&config);
}
