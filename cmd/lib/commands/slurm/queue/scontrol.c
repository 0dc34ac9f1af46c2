/* scontrol's words, and what each of them runs. */
#include "cmd/lib/commands/slurm/queue/scontrol.h"

#include "cmd/lib/commands/slurm/queue/commands.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/queue/reservations.h"
#include "cmd/lib/commands/slurm/style.h"
#include "proto/base/idioms.h"

#define CONFIGURE "edit the configuration and run `waka config apply`"

const struct option_spec scontrol_options[] = {
    {'o', "oneliner", NULL, "one line for each record"},
    SLURM_CLUSTERS_OPTION,
    {0, "cluster", "NAME", .same_as = "clusters"},
    SLURM_SCOPE_OPTIONS,
    SLURM_DUMP_OPTIONS,
    {0, "sibling"},
    {'F', "future"},
    {'d', "details"},
    {'Q', "quiet"},
    {'v', "verbose"},
    {'u', "uid", "USER", .lacking = "way to act as another user"},
    {0},
};

static const struct scontrol_word *find_word(const struct scontrol_word *table, const char *word)
{
    while (table->name && !scontrol_word_is(word, table->name, table->least))
        table++;
    return table->name ? table : NULL;
}

/* `Key=Value` counts as two words. */
static bool run_row(struct scontrol *scontrol, const struct scontrol_word *row,
                    const char *const *words, size_t at, GError **error)
{
    if (!row->run)
        return fail_usage(error, "%s is unsupported: %s", row->name,
                          row->instead ?: "there is nothing of the kind here");
    size_t count = g_strv_length((char **)words), filled = 0;
    const char **rest = arena_array(scontrol->cli->arena, const char *, count + 1);
    if (scontrol_value(words[at]))
        rest[filled++] = scontrol_value(words[at]);
    for (size_t i = 0; i < count; i++)
        if (i != at)
            rest[filled++] = words[i];
    return row->run(scontrol, rest, error);
}

static bool run_first(struct scontrol *scontrol, const struct scontrol_word *table,
                      const char *what, const char *const *words, GError **error)
{
    const struct scontrol_word *row = *words ? find_word(table, *words) : NULL;
    return row ? run_row(scontrol, row, words, 0, error)
               : fail_usage(error, "invalid %s: %s; --help lists them", what, *words ?: "none");
}

/* The thing may be named among its keys. The first row that any word has counts. */
static bool run_any(struct scontrol *scontrol, const struct scontrol_word *table,
                    const char *const *words, GError **error)
{
    for (const struct scontrol_word *row = table; row->name; row++)
        for (size_t i = 0; words[i]; i++)
            if (scontrol_word_is(words[i], row->name, row->least) &&
                (i == 0 || scontrol_value(words[i])))
                return run_row(scontrol, row, words, i, error);
    return fail_usage(error, "No valid entity: name one, as in JobId=7 or NodeName=n1");
}

static bool show(struct scontrol *scontrol, const char *const *words, GError **error)
{
    static const struct scontrol_word entities[] = {
        {"jobs", 1, scontrol_show_jobs},
        {"jobid", 4, scontrol_show_jobs},
        {"nodes", 1, scontrol_show_nodes},
        {"nodename", 5, scontrol_show_nodes},
        {"partitions", 1, scontrol_show_partitions},
        {"partitionname", 10, scontrol_show_partitions},
        {"reservations", 1, reservations_show},
        {"reservationname", 12, reservations_show},
        {"licenses", 1, scontrol_show_licences},
        {"configuration", 1, scontrol_show_config},
        {"hostnames", 5, scontrol_show_hostnames},
        {"hostlist", 5, scontrol_show_hostlist},
        {"hostlistsorted", 9, scontrol_show_sorted_hostlist},
        {"steps", 2, .instead = "use `squeue -s` or `sstat`"},
        {"assoc_mgr", 2, .instead = "use `sacctmgr show`, `sshare` or `waka quota`"},
        {"daemons", 1, .instead = "use `waka cluster status`"},
        {"slurmd", 2, .instead = "use `waka nodes --hardware`"},
        {"aliases", 2},
        {"burstbuffer", 1},
        {"federation", 2},
        {"frontend", 2},
        {"topology", 1},
        {0},
    };
    return run_first(scontrol, entities, "entity", words, error);
}

static bool update(struct scontrol *scontrol, const char *const *words, GError **error)
{
    static const struct scontrol_word entities[] = {
        {"JobId", 3, scontrol_update_jobs},
        {"StepId", 4},
        {"ReservationName", 3, .instead = "use `waka reservation modify`"},
        {"PartitionName", 3, .instead = "for its CLASSCFG, " CONFIGURE},
        {"NodeName", 4, scontrol_update_nodes},
        {0},
    };
    return run_any(scontrol, entities, words, error);
}

static bool create(struct scontrol *scontrol, const char *const *words, GError **error)
{
    static const struct scontrol_word entities[] = {
        {"ReservationName", 3, reservations_create},
        {"PartitionName", 3, .instead = "for a CLASSCFG, " CONFIGURE},
        {"NodeName", 4, .instead = "use `waka invite` and `waka join`"},
        {0},
    };
    return run_any(scontrol, entities, words, error);
}

static bool delete_entity(struct scontrol *scontrol, const char *const *words, GError **error)
{
    static const struct scontrol_word entities[] = {
        {"ReservationName", 3, reservations_delete},
        {"PartitionName", 3, .instead = "for its CLASSCFG, " CONFIGURE},
        {"NodeName", 4, .instead = "use `waka nodes remove`"},
        {0},
    };
    return run_first(scontrol, entities, "entity", words, error);
}

static bool write_entity(struct scontrol *scontrol, const char *const *words, GError **error)
{
    static const struct scontrol_word entities[] = {
        {"batch_script", 5, scontrol_write_script},
        {"config", 6, .instead = "use `waka config show`"},
        {0},
    };
    return run_first(scontrol, entities, "entity", words, error);
}

static bool print_version(struct scontrol *scontrol, const char *const *words, GError **error)
{
    cli_print(scontrol->cli, "%s\n", slurm_style.version);
    return true;
}

static const struct scontrol_word keywords[] = {
    {"show", 3, show},
    {"update", 1, update},
    {"hold", 4, scontrol_hold},
    {"holdu", 5, scontrol_hold_as_user},
    {"uhold", 2, scontrol_hold_as_user},
    {"release", 3, scontrol_release},
    {"requeue", 3, scontrol_requeue},
    {"requeuehold", 8, scontrol_requeue_held},
    {"suspend", 2, scontrol_suspend},
    {"resume", 3, scontrol_resume},
    {"create", 2, create},
    {"delete", 3, delete_entity},
    {"write", 2, write_entity},
    {"ping", 3, scontrol_ping},
    {"version", 4, print_version},
    {"reconfigure", 3, .instead = "use `waka config apply`"},
    {"reboot", 3, .instead = "use `waka nodes reboot`"},
    {"cancel_reboot", 3, .instead = "use `waka nodes reboot --cancel`"},
    {"takeover", 2, .instead = "use `waka cluster transfer`"},
    {"token", 3, .instead = "use `waka token`"},
    {"top", 3, .instead = "administrators have `setspri`"},
    {"completing", 2, .instead = "use `squeue -t COMPLETING`"},
    {"listpids", 1, .instead = "`waka top` shows what a job uses"},
    {"wait_job", 2, scontrol_wait_for_nodes},
    {"shutdown", 8, .instead = "stop the services `wakad` and `waka-agent`"},
    {"abort", 5, .instead = "stop the service `wakad`"},
    {"notify", 1},
    {"pidinfo", 3},
    {"setdebug", 2},
    {"setdebugflags", 9},
    {"schedloglevel", 3},
    {0},
};

bool run_scontrol(struct cli *cli, const struct arguments *typed, GError **error)
{
    const struct arguments *arguments =
        slurm_with_variables(cli, typed, (struct slurm_variable[]){{0}});
    struct scontrol scontrol = {cli, slurm_calendar(cli), option_given(arguments, "oneliner")};
    return (!option_given(arguments, "M") || slurm_check_cluster(cli, arguments, NULL, error)) &&
           run_first(&scontrol, keywords, "keyword", arguments->operands, error);
}
