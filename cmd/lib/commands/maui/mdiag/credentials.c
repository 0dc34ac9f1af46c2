/* mdiag -u, -g, -a, -c and -q: what the configuration gives each credential, and its jobs. */
#include <inttypes.h>

#include "cmd/lib/commands/admin/config/config.h"
#include "cmd/lib/commands/maui/mdiag/diagnose.h"
#include "proto/base/compare.h"
#include "proto/base/loops.h"
#include "sched/config/describe.h"
#include "sched/model/split.h"
#include "sched/policy/groups.h"

struct use {
    uint64_t running, procs, waiting;
};

static struct use *use_of(GTree *uses, const char *name)
{
    struct use *use = g_tree_lookup(uses, name);
    if (!use) {
        use = g_new0(struct use, 1);
        g_tree_insert(uses, g_strdup(name), use);
    }
    return use;
}

struct credential_counts {
    const struct config *config;
    GTree *uses;
    enum credential_kind kind;
};

static bool count_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    const struct credential_counts *tally = data;
    const Waka__JobSpec *spec = job->spec;
    const char *names[CREDENTIAL_KINDS] = {spec->user, counted_group(tally->config, spec),
                                           spec->account, spec->queue, spec->qos};
    if (!*names[tally->kind])
        return true;
    struct use *use = use_of(tally->uses, names[tally->kind]);
    bool waits = job_is_waiting(job->status);
    use->waiting += waits;
    use->running += !waits;
    use->procs += waits ? 0 : job_size_held(spec, job->status).procs;
    return true;
}

static const char *settings_text(struct cli *cli, const struct config *config, GHashTable *by_name,
                                 const char *name)
{
    static const char *const in_columns[] = {"PRIORITY", "QDEF", "QLIST", "PLIST", NULL};
    g_autoptr(GPtrArray) settings = config_settings_of(config, by_name, name);
    GString *text = g_string_new(NULL);
    for_each_pointer (const struct setting, setting, settings)
        if (!g_strv_contains(in_columns, setting->attribute))
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", setting->attribute,
                                   setting->value);
    return arena_keep(cli->arena, g_string_free(text, false), g_free);
}

static void print_credentials(struct cli *cli, const struct config *config,
                              enum credential_kind kind, GTree *uses, const char *wanted)
{
    g_autoptr(GHashTable) by_name = config_settings_by_name(config, kind);
    struct report *report = report_new(
        cli, "Name >Priority QDef QOSList PartitionList >Running >Procs >Waiting Settings");
    for (GTreeNode *at = g_tree_node_first(uses); at; at = g_tree_node_next(at)) {
        const char *name = g_tree_node_key(at);
        if (wanted && !g_str_equal(wanted, name))
            continue;
        const struct use *use = g_tree_node_value(at);
        const struct credential_settings *settings = config_credential(config, kind, name);
        report_cell(report, "%s", name);
        report_cell(report, "%" PRId64, settings->priority);
        report_cell(report, "%s", settings->default_qos ?: "");
        report_cell(report, "%s", bracketed(cli, settings->qos_list.names));
        report_cell(report, "%s", bracketed(cli, settings->partition_list.names));
        report_cell(report, "%" PRIu64, use->running);
        report_cell(report, "%" PRIu64, use->procs);
        report_cell(report, "%" PRIu64, use->waiting);
        report_cell(report, "%s", settings_text(cli, config, by_name, name));
    }
    report_print(report);
}

/* The topic's letter, which ends the command's name, gives the kind. */
bool diagnose_credentials(struct cli *cli, const struct arguments *arguments, GError **error)
{
    static const char letters[CREDENTIAL_KINDS + 1] = "ugacq";
    char letter = g_ascii_tolower(strrchr(cli->command->name, '-')[1]);
    enum credential_kind kind = strchr(letters, letter) - letters;
    const char *wanted = arguments->operands[0];
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    const Waka__ConfigVersion *version = ask_for_version(cli, 0, error);
    g_autoptr(GTree) uses = g_tree_new_full(compare_texts, NULL, g_free, g_free);
    if (!version)
        return false;
    g_autoptr(Config) config = config_of_version(version);
    if (!cli_visit_jobs(cli, &filter, count_job, &(struct credential_counts){config, uses, kind},
                        error))
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->credentials[kind]);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        use_of(uses, name);
    if (kind == CREDENTIAL_CLASS)
        use_of(uses, DEFAULT_CLASS);
    if (wanted && !g_tree_lookup(uses, wanted))
        return fail(error, NOT_FOUND, "%s %s has no settings of its own and no jobs",
                    credential_kind_name(kind), wanted);
    print_credentials(cli, config, kind, uses, wanted);
    return true;
}
