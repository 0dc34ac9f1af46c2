/* `sprio`: Waka's factors of priority, gathered under the nearest of Slurm's. */
#include <inttypes.h>
#include <math.h>

#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/accounting/word_sets.h"
#include "cmd/lib/commands/slurm/text/columns.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

const struct option_spec sprio_options[] = {
    {'j', "jobs", "JOB,...", "only these", .flags = OPTION_VALUE_OPTIONAL},
    {'u', "user", "USER,...", "only these users' jobs"},
    {0, "users", "USER,...", .same_as = "user"},
    {'p', "partition", "PARTITION,...", "only jobs in these partitions"},
    {'l', "long", NULL, "show every factor"},
    {'n', "norm", NULL, "show the factors before their weights"},
    {'w', "weights", NULL, "show the weights instead"},
    {'o', "format", "FORMAT", "the columns, as in `%.15i %.10Y %.10A`"},
    {'S', "sort", "KEY,...", "the order, as in `u,-y`; by default, by id"},
    {'h', "noheader", NULL, "print no headings"},
    {'M', "clusters", "NAME", "show nothing unless this cluster is named"},
    {0, "local"},
    {0, "federation"},
    {0, "sibling"},
    {'v', "verbose"},
    {0},
};

enum sprio_factor {
    AGE,
    ASSOCIATION,
    FAIRSHARE,
    JOB_SIZE,
    PARTITION,
    QOS,
    TRES,
    SPRIO_FACTORS
};

static const struct {
    char letter;
    const char *names; /* Of Waka's factors. */
} factors[SPRIO_FACTORS] = {
    {'A', "QUEUETIME XFACTOR BYPASS SPVIOLATION TARGETXFACTOR TARGETQUEUETIME"},
    {'B', "USER GROUP ACCOUNT"},
    {'F', "FSUSER FSGROUP FSACCOUNT FSCLASS FSQOS FSTREE UPROC UJOB"},
    {'J', "NODE PROC PS WALLTIME PE"},
    {'P', "CLASS"},
    {'Q', "QOS"},
    {'T', "MEM GPU GRES"},
};

struct sprio_row {
    const char *id, *user, *partition, *cluster, *priority, *site, *nice;
    const char *points[SPRIO_FACTORS], *values[SPRIO_FACTORS];
    int64_t id_order, priority_order, points_order[SPRIO_FACTORS];
};

#define AT(member) SLURM_TEXT, offsetof(struct sprio_row, member)
#define BY(member) .order = offsetof(struct sprio_row, member)
#define FACTOR(small, large, heading, factor)                                                      \
    {small, heading, heading, AT(values[factor]), BY(points_order[factor])},                       \
    {                                                                                              \
        large, heading, heading, AT(points[factor]), BY(points_order[factor])                      \
    }

static const struct slurm_field fields[] = {
    {'i', "JOBID", "JOBID", AT(id), BY(id_order)},
    {'u', "USER", "USER", AT(user)},
    {'r', "PARTITION", "PARTITION", AT(partition)},
    {'c', "CLUSTER", "CLUSTER", AT(cluster)},
    {'Y', "PRIORITY", "PRIORITY", AT(priority), BY(priority_order)},
    {'y', "PRIORITY", "PRIORITY", AT(priority), BY(priority_order)},
    {'S', "SITE", "SITE", AT(site)},
    {'N', "NICE", "NICE", AT(nice)},
    FACTOR('a', 'A', "AGE", AGE),
    FACTOR('b', 'B', "ASSOC", ASSOCIATION),
    FACTOR('f', 'F', "FAIRSHARE", FAIRSHARE),
    FACTOR('j', 'J', "JOBSIZE", JOB_SIZE),
    FACTOR('p', 'P', "PARTITION", PARTITION),
    FACTOR('q', 'Q', "QOS", QOS),
    FACTOR('t', 'T', "TRES", TRES),
    {0},
};

/* Sums */

struct factor_sums {
    double weights[SPRIO_FACTORS], values[SPRIO_FACTORS], points[SPRIO_FACTORS];
};

static enum sprio_factor factor_called(const char *name)
{
    enum sprio_factor factor = 0;
    while (factor < TRES && !names_include(factors[factor].names, name))
        factor++;
    return factor;
}

/* A component's points are after its caps, so they are shared out among its factors. */
static void add_component(struct factor_sums *sums, const Waka__PriorityComponent *component)
{
    double whole = 0;
    for (size_t i = 0; i < component->n_factors; i++)
        whole += (double)component->factors[i]->weight * component->factors[i]->value;
    double scale = whole != 0 ? component->points / whole : (double)component->weight;
    for (size_t i = 0; i < component->n_factors; i++) {
        const Waka__PriorityFactor *part = component->factors[i];
        enum sprio_factor factor = factor_called(part->name);
        sums->weights[factor] += (double)part->weight * (double)component->weight;
        sums->values[factor] += part->value;
        sums->points[factor] += (double)part->weight * part->value * scale;
    }
}

static struct factor_sums sums_of(Waka__PriorityComponent *const *components, size_t count)
{
    struct factor_sums sums = {0};
    for (size_t i = 0; i < count; i++)
        add_component(&sums, components[i]);
    return sums;
}

/* Rows */

static const char *number(struct arena *arena, int64_t value)
{
    return arena_printf(arena, "%" PRId64, value);
}

static void add_job(struct cli *outer, struct slurm_table *table, const Waka__JobPriority *job,
                    bool shows_tres)
{
    cli_scoped(cli, outer);
    struct arena *arena = cli->arena;
    struct factor_sums sums = sums_of(job->components, job->n_components);
    struct sprio_row row = {slurm_job_id(arena, job->id),
                            job->user,
                            job->queue,
                            cli->cluster_name,
                            number(arena, job->priority),
                            number(arena, job->system_priority),
                            number(arena, -job->offset),
                            .id_order =
                                (int64_t)(job_number(job->id) << JOB_INDEX_BITS |
                                          (job_is_member(job->id) ? job_index(job->id) : 0)),
                            .priority_order = job->priority};
    for (enum sprio_factor i = 0; i < SPRIO_FACTORS; i++) {
        bool is_blank = i == TRES && !shows_tres;
        row.points_order[i] = llround(sums.points[i]);
        row.points[i] = is_blank ? "" : number(arena, row.points_order[i]);
        row.values[i] = is_blank ? "" : arena_printf(arena, "%.7f", sums.values[i]);
    }
    slurm_table_add(table, &row);
}

static void add_weights(struct cli *cli, struct slurm_table *table, const struct factor_sums *sums)
{
    struct sprio_row row = {"Weights", "", "", "", "", "1", ""};
    for (enum sprio_factor i = 0; i < SPRIO_FACTORS; i++)
        row.points[i] = row.values[i] = number(cli->arena, llround(sums->weights[i]));
    slurm_table_add(table, &row);
}

static const char *usual_format(struct cli *cli, const struct arguments *arguments,
                                const struct factor_sums *sums)
{
    bool is_long = option_given(arguments, "long"), is_norm = option_given(arguments, "norm");
    bool has_user = is_long || word_set_of_option(cli->arena, arguments, "user");
    const char *format = arena_printf(cli->arena, "%%.15i %%9r %s%s", has_user ? "%.8u " : "",
                                      is_norm ? "%10y" : "%.10Y %.10S");
    for (enum sprio_factor i = 0; i < SPRIO_FACTORS; i++)
        if (is_long || sums->weights[i] != 0)
            format = arena_printf(cli->arena, "%s%s %%%s%d%c", format,
                                  i == TRES && is_long && !is_norm ? " %.11N" : "",
                                  is_norm ? "" : ".", i == TRES ? 20 : 10,
                                  is_norm ? g_ascii_tolower(factors[i].letter) : factors[i].letter);
    return format;
}

static bool read_filters(struct arena *arena, const struct arguments *arguments,
                         Waka__AskPriorities *query, GError **error)
{
    GArray *ids = arena_items(arena, struct slurm_id);
    const char *named = option_value(arguments, "jobs") ?: "";
    if (*named && !slurm_ids_parse(arena, named, ids, error))
        return false;
    for (unsigned i = 0; i < ids->len; i++)
        arena_append(arena, query, ids, g_array_index(ids, struct slurm_id, i).job);
    query->users =
        word_set_list(arena, word_set_of_users(arena, arguments, "user"), &query->n_users);
    query->queues =
        word_set_list(arena, word_set_of_option(arena, arguments, "partition"), &query->n_queues);
    query->without_held = true;
    return true;
}

bool run_sprio(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct slurm_table *table = slurm_table_new(cli, fields, (struct slurm_wording){0});
    Waka__AskPriorities query = WAKA__ASK_PRIORITIES__INIT;
    if (!read_filters(cli->arena, arguments, &query, error))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, policy, priorities, &query, error);
    if (!reply)
        return false;
    const Waka__Priorities *found = reply->policy->priorities;
    if (query.n_ids && !found->n_jobs) {
        cli_print(cli, "Unable to find jobs matching user/id(s) specified\n");
        return true;
    }
    struct factor_sums weights = sums_of(found->weights, found->n_weights);
    slurm_table_use_letters(table, option_value(arguments, "format")
                                       ?: usual_format(cli, arguments, &weights));
    slurm_table_sort_by(table, option_value(arguments, "sort") ?: "i");
    bool lists_jobs =
        !option_given(arguments, "weights") &&
        word_set_allows_cluster(word_set_of_option(cli->arena, arguments, "clusters"), cli);
    if (option_given(arguments, "weights"))
        add_weights(cli, table, &weights);
    for (size_t i = 0; lists_jobs && i < found->n_jobs; i++)
        add_job(cli, table, found->jobs[i], weights.weights[TRES] != 0);
    if (!option_given(arguments, "noheader"))
        slurm_table_print_headings(table);
    slurm_table_flush(table);
    if (lists_jobs && found->left_out)
        cli_warn(cli, "%" PRIu64 " jobs of lower priority are left out; use -j, -u or -p",
                 found->left_out);
    return true;
}
