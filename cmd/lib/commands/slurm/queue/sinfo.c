/* sinfo. Each node of each partition joins the line that has the same key, which is made of the
 * fields that are shown. */
#include <string.h>

#include "cmd/lib/commands/slurm/queue/commands.h"
#include "cmd/lib/commands/slurm/queue/node_fields.h"
#include "cmd/lib/commands/slurm/queue/node_states.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/queue/reservations.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"

const struct option_spec sinfo_options[] = {
    {'p', "partition", "CLASS,...", "only these partitions"},
    {'n', "nodes", "HOSTS", "only these nodes"},
    {'t', "states", "STATE,...",
     "only nodes in these states, such as idle, mix, alloc, drain, down"},
    {'d', "dead", NULL, "only nodes that do not respond"},
    {'r', "responding", NULL, "only those that do"},
    {'N', "Node", NULL, "a line for each node of each partition"},
    {'s', "summarize", NULL, "a line for each partition"},
    {'R', "list-reasons", NULL, "why nodes are out of service"},
    {'T', "reservation", NULL, "the reservations instead"},
    {'l', "long", NULL, "more fields"},
    {'e', "exact", NULL, "nodes of different sizes share no line"},
    {'o', "format", "FORMAT", "the fields by letter, as in '%P %.6D %c %m %G'"},
    {'O', "Format", "FIELD,...", "the fields by name, as in NodeList:10,CPUsState"},
    {'S', "sort", "KEY,...", "the order, by letters of -o; a `-` before one reverses it"},
    {'h', "noheader", NULL, "no headings"},
    SLURM_ITERATE_OPTION,
    SLURM_CLUSTERS_OPTION,
    SLURM_SCOPE_OPTIONS,
    SLURM_DUMP_OPTIONS,
    {0, "noconvert"}, /* Sizes are always in MiB. */
    {'v', "verbose"},
    {0},
};

static const struct slurm_variable variables[] = {
    {"SINFO_PARTITION", "partition"},
    {"SINFO_SORT", "sort"},
    {0},
};

struct open_line {
    const Waka__ClassView *class;
    GPtrArray *members;
    GHashTable *has; /* The same, as a set: a node may be in several partitions. */
};

struct sinfo_listing {
    struct cli *cli;
    const struct arguments *arguments;
    struct slurm_table *table;
    struct slurm_site site;
    const char **node_keys; /* NULL for a node that is not chosen. */
    GPtrArray *lines;
    GHashTable *line_of_key;
};

static bool is_chosen(struct arena *arena, const struct arguments *arguments,
                      const Waka__NodeView *view)
{
    const char *states = option_value(arguments, "states");
    if (!states && option_given(arguments, "R"))
        states = "down,drain";
    return (!states || slurm_node_is_in(view, states)) &&
           !option_given(arguments, slurm_node_state(arena, view).responds ? "dead" : "responding");
}

static void make_node_keys(struct sinfo_listing *listing)
{
    const struct arguments *arguments = listing->arguments;
    const GPtrArray *nodes = listing->site.nodes;
    unsigned flags = FIELD_OF_NODE | (option_given(arguments, "exact") ? FIELD_OF_SIZE : 0);
    listing->node_keys = arena_array(listing->cli->arena, const char *, nodes->len + 1);
    for (unsigned i = 0; i < nodes->len; i++) {
        g_autoptr(Arena) arena = arena_new();
        struct node_line alone = {&listing->site, NULL, (void *[]){GUINT_TO_POINTER(i)}, 1};
        if (!is_chosen(arena, arguments, nodes->pdata[i]))
            continue;
        listing->node_keys[i] =
            kept(listing->cli,
                 option_given(arguments, "Node")
                     ? g_strdup_printf("%u", i)
                     : slurm_table_key(listing->table, node_line_record(arena, &alone), flags));
    }
}

static struct open_line *line_for(struct sinfo_listing *listing, const Waka__ClassView *class,
                                  const char *class_key, const char *node_key)
{
    g_autofree char *key = g_strconcat(class_key, "\n", node_key, NULL);
    struct open_line *line = g_hash_table_lookup(listing->line_of_key, key);
    if (line)
        return line;
    struct arena *arena = listing->cli->arena;
    line = arena_struct(arena, struct open_line, class, arena_list(arena),
                        arena_table(arena, NULL, NULL));
    g_ptr_array_add(listing->lines, line);
    g_hash_table_insert(listing->line_of_key, g_steal_pointer(&key), line);
    return line;
}

/* A partition with none of the nodes has an empty line, unless the listing is one of nodes. */
static void add_partition(struct sinfo_listing *listing, const Waka__ClassView *class,
                          const GPtrArray *members)
{
    bool is_by_node = option_given(listing->arguments, "Node");
    struct node_line empty = {&listing->site, class};
    g_autofree char *class_key =
        is_by_node ? g_strdup(class->name)
                   : slurm_table_key(listing->table, node_line_record(listing->cli->arena, &empty),
                                     FIELD_OF_PARTITION);
    bool has_any = false;
    for (unsigned i = 0; i < members->len; i++) {
        const char *node_key = listing->node_keys[GPOINTER_TO_UINT(members->pdata[i])];
        struct open_line *line = node_key ? line_for(listing, class, class_key, node_key) : NULL;
        if (line && g_hash_table_add(line->has, members->pdata[i]))
            g_ptr_array_add(line->members, members->pdata[i]);
        has_any |= line != NULL;
    }
    bool needs_line = *class_key || !(slurm_table_shown_flags(listing->table) & FIELD_OF_NODE);
    if (!has_any && needs_line && !is_by_node && !option_given(listing->arguments, "R"))
        line_for(listing, class, class_key, "");
}

static void fill_table(struct sinfo_listing *listing)
{
    char **partitions = slurm_list(listing->cli, option_value(listing->arguments, "partition"));
    make_node_keys(listing);
    for (size_t i = 0; i < listing->site.list->n_classes; i++) {
        const Waka__ClassView *class = listing->site.list->classes[i];
        if (!partitions || g_strv_contains((const char **)partitions, class->name))
            add_partition(listing, class, listing->site.members[i]);
    }
    for (unsigned i = 0; i < listing->lines->len; i++) {
        const struct open_line *line = listing->lines->pdata[i];
        struct node_line group = {&listing->site, line->class, line->members->pdata,
                                  line->members->len};
        g_autoptr(Arena) arena = arena_new();
        slurm_table_add(listing->table, node_line_record(arena, &group));
    }
}

/* The first columns are as wide as the names need. NULL without an option that implies a format. */
static const char *implied_format(const struct sinfo_listing *listing, const char **usual)
{
    struct arena *arena = listing->cli->arena;
    const struct arguments *arguments = listing->arguments;
    size_t partition = strlen("PARTITION"), node = strlen("NODELIST ");
    for (size_t i = 0; i < listing->site.list->n_classes; i++)
        partition = MAX(partition, strlen(listing->site.list->classes[i]->name) + 1);
    for (unsigned i = 0; i < listing->site.nodes->len; i++)
        node = MAX(node, strlen(((Waka__NodeView *)listing->site.nodes->pdata[i])->node->name));

    bool is_long = option_given(arguments, "long");
    const char *start = arena_printf(arena, "%%%zuP %%.5a %%.10l", partition);
    *usual = arena_printf(arena, "%s %%.6D %%.6t %%N", start);
    if (option_given(arguments, "summarize"))
        return arena_printf(arena, "%s %%.16F %%N", start);
    if (option_given(arguments, "R"))
        return is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    if (option_given(arguments, "Node"))
        return arena_printf(arena, "%%%zuN %%.6D %%.%zuP %s", node, partition,
                            is_long ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%6t");
    return is_long ? arena_printf(arena, "%s %%.10s %%.4r %%.8h %%.10g %%.6D %%.11T %%N", start)
                   : NULL;
}

static const char *usual_order(const struct sinfo_listing *listing)
{
    if (option_given(listing->arguments, "Node"))
        return "N";
    unsigned shown = slurm_table_shown_flags(listing->table);
    return option_given(listing->arguments, "R") ? "E" : shown & FIELD_OF_STATE ? "R,-t" : "R";
}

static bool show_nodes(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct slurm_wording wording = {slurm_calendar(cli), "Unknown", "infinite"};
    struct sinfo_listing listing = {
        cli,
        arguments,
        slurm_table_new(cli, slurm_node_fields, wording),
        .lines = arena_list(cli->arena),
        .line_of_key = arena_table_full(cli->arena, g_str_hash, g_str_equal, g_free, NULL),
    };
    const char *hosts = option_value(arguments, "nodes"), *usual;
    char **names = NULL;
    bool names_cluster;
    if ((hosts && !(names = slurm_hosts_parse(cli->arena, hosts, error))) ||
        !slurm_node_states_check(option_value(arguments, "states") ?: "", error))
        return false;
    if (!slurm_check_cluster(cli, arguments, &names_cluster, error))
        return slurm_fail_loading(cli, "partitions", error);
    if (option_given(arguments, "reservation"))
        return reservations_print_table(cli, &wording.calendar, error);
    if (!slurm_site_fetch(cli, names, &listing.site, error))
        return slurm_fail_loading(cli, "partitions", error);

    const char *implied = implied_format(&listing, &usual);
    if (!slurm_choose_format(cli, arguments, listing.table, implied, "SINFO", usual, error))
        return false;
    slurm_table_sort_by(listing.table, option_value(arguments, "sort") ?: usual_order(&listing));
    fill_table(&listing);
    slurm_print_listing(cli, arguments, listing.table, &wording.calendar, names_cluster);
    return true;
}

bool run_sinfo(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return slurm_iterate(cli, slurm_with_variables(cli, arguments, variables), show_nodes, error);
}
