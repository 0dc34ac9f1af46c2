/* NodeName lines, with what gres.conf and topology.conf say of their nodes. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

enum {
    SWITCH_LEVELS_MAX = 8
};

static char **hosts_of(struct arena *arena, const char *list)
{
    return slurm_hosts_parse(arena, list, NULL) ?: arena_array(arena, char *, 1);
}

static const char *host_list(struct arena *arena, const GPtrArray *hosts)
{
    return slurm_hosts(arena, (char **)hosts->pdata, hosts->len);
}

static void add_hosts(struct arena *arena, GHashTable *hosts, const char *list)
{
    for (char **name = hosts_of(arena, list); *name; name++)
        g_hash_table_add(hosts, *name);
}

static void add_node_set(const struct slurm_files *site, GHashTable *hosts,
                         const struct foreign_object *set)
{
    struct arena *arena = site->cli->arena;
    add_hosts(arena, hosts, attribute_text(set, "Nodes", ""));
    const char *feature = attribute_text(set, "Feature", "");
    for_each_object (node, &site->nodes)
        if (slurm_list_has(attribute_of(node, "Feature Features"), feature))
            add_hosts(arena, hosts, node->name);
}

const char *slurm_node_list(const struct slurm_files *site, const char *text)
{
    struct arena *arena = site->cli->arena;
    GHashTable *hosts = arena_table(arena, g_str_hash, g_str_equal);
    for (char **name = hosts_of(arena, text); *name; name++) {
        const struct foreign_object *set = object_named(&site->node_sets, *name);
        if (set)
            add_node_set(site, hosts, set);
        else
            g_hash_table_add(hosts, *name);
    }
    unsigned count;
    g_autofree void **names = g_hash_table_get_keys_as_array(hosts, &count);
    return slurm_hosts(arena, (char **)names, count);
}

/* Hosts by the value of one attribute, so that each value takes one line. */
static void group_add(struct arena *arena, GTree *groups, const char *value, char *host)
{
    GPtrArray *hosts = g_tree_lookup(groups, value) ?: arena_list(arena);
    g_tree_insert(groups, (char *)value, hosts);
    g_ptr_array_add(hosts, host);
}

static GTree *groups_new(struct arena *arena)
{
    return arena_keep(arena, g_tree_new((GCompareFunc)strcmp), (GDestroyNotify)g_tree_unref);
}

static void groups_write(struct import_writer *writer, GTree *groups, const char *attribute)
{
    for (GTreeNode *group = g_tree_node_first(groups); group; group = g_tree_node_next(group))
        import_write(writer, "NODECFG[%s] %s=%s\n",
                     host_list(writer->arena, g_tree_node_value(group)), attribute,
                     (char *)g_tree_node_key(group));
}

/* Processors */

static uint64_t cores_of(const struct foreign_object *node)
{
    uint64_t sockets =
        slurm_number_of(node, "Boards", 1) * slurm_number_of(node, "SocketsPerBoard", 1);
    return MIN(slurm_number_of(node, "Sockets", MIN(sockets, UINT16_MAX)), UINT16_MAX) *
           MIN(slurm_number_of(node, "CoresPerSocket", 1), UINT16_MAX);
}

uint64_t slurm_node_procs(const struct foreign_object *node)
{
    uint64_t threads = cores_of(node) * MIN(slurm_number_of(node, "ThreadsPerCore", 1), UINT16_MAX);
    return slurm_number_of(node, "CPUs", slurm_number_of(node, "Procs", (int64_t)threads));
}

bool slurm_node_counts_threads(const struct foreign_object *node)
{
    return slurm_number_of(node, "ThreadsPerCore", 1) > 1 &&
           slurm_node_procs(node) > cores_of(node);
}

static void write_procs(struct import_writer *writer, const struct foreign_object *node)
{
    uint64_t procs = slurm_node_procs(node);
    for (size_t i = 0; i < node->n_attributes; i++) {
        struct foreign_attribute *count = node->attributes[i];
        if (names_include("CPUs Procs Boards Sockets* CoresPerSocket ThreadsPerCore", count->name))
            count->is_taken = import_as_count(writer->arena, count->value);
    }
    if (procs)
        import_write(writer, " PROCS=%" PRIu64, procs);
    if (slurm_node_counts_threads(node))
        import_write(writer, " PROCUNIT=THREAD");
}

/* Generic resources */

/* For each host, the GPUs to which gres.conf gives a type: a list of the type of each. A line with
 * no NodeName is under "". */
static GHashTable *typed_gpus(const struct slurm_files *site, struct arena *arena)
{
    GHashTable *of_host = arena_table(arena, g_str_hash, g_str_equal);
    for_each_object (device, &site->devices) {
        const char *type = attribute_text(device, "Type", NULL);
        if (!type || !names_include("gpu", attribute_text(device, "Name", "")))
            continue;
        const struct foreign_attribute *files = attribute_of(device, "File");
        const char *numbers = files ? strrchr(files->value, '/') : NULL;
        int64_t count = slurm_number_of(device, "Count",
                                        numbers ? g_strv_length(hosts_of(arena, numbers + 1)) : 1);
        const char *hosts = attribute_text(device, "NodeName", NULL);
        for (char **host = hosts ? hosts_of(arena, hosts) : (char *[]){"", NULL}; *host; host++) {
            GPtrArray *types = g_hash_table_lookup(of_host, *host) ?: arena_list(arena);
            g_hash_table_insert(of_host, *host, types);
            for (int64_t i = 0; i < count && types->len < UINT8_MAX; i++)
                g_ptr_array_add(types, (char *)type);
        }
    }
    return of_host;
}

struct node_gres {
    struct import_writer *writer;
    struct foreign_attribute *attribute;
    GHashTable *warned_types;
    GString *text;
};

static void add_gres(struct node_gres *gres, const char *slurm_name, const char *count)
{
    struct import_writer *writer = gres->writer;
    const char *name = slurm_as_gres(writer->arena, slurm_name);
    if (!name || !import_as_count(writer->arena, count)) {
        import_lose(writer, gres->attribute,
                    "only plain counts of whole devices are kept, and so no MPS or shards");
        return;
    }
    g_string_append_printf(gres->text, "%s%s:%s", gres->text->len ? "," : "", name, count);
    if (g_str_has_prefix(name, "gpus:") && g_hash_table_add(gres->warned_types, (char *)name))
        import_lose(
            writer, gres->attribute,
            "a type must be words of the GPU's model, such as v100, or its node gets no jobs");
}

/* `NAME[:TYPE][:COUNT]`. GPUs with no type get those of gres.conf, if it has as many. */
static void add_declared(struct node_gres *gres, const char *declared, const GPtrArray *types)
{
    struct arena *arena = gres->writer->arena;
    char *name = arena_printf(arena, "%s", declared), *colon = strrchr(name, ':');
    const char *count = "1";
    if (colon && g_ascii_isdigit(colon[1])) {
        *colon = '\0';
        count = colon + 1;
    }
    if (!names_include("gpu", name) || !types || types->len != strtoul(count, NULL, 10)) {
        add_gres(gres, name, count);
        return;
    }
    for (unsigned i = 0; i < types->len; i++) {
        unsigned before = 0, all = 0;
        for (unsigned j = 0; j < types->len; j++) {
            all += g_str_equal(types->pdata[i], types->pdata[j]);
            before += j < i && g_str_equal(types->pdata[i], types->pdata[j]);
        }
        if (!before)
            add_gres(gres, arena_printf(arena, "gpu:%s", (char *)types->pdata[i]),
                     arena_printf(arena, "%u", all));
    }
}

static void write_gres(const struct slurm_files *site, struct import_writer *writer)
{
    struct arena *arena = writer->arena;
    GHashTable *typed = typed_gpus(site, arena);
    GTree *groups = groups_new(arena);
    g_autoptr(GString) text = g_string_new(NULL);
    struct node_gres gres = {writer, NULL, arena_table(arena, g_str_hash, g_str_equal), text};
    for_each_object (node, &site->nodes) {
        if (!(gres.attribute = attribute_take(node, "Gres")))
            continue;
        writer->subject = arena_printf(arena, "node %s", node->name);
        char **declared = import_split(arena, gres.attribute->value);
        for (char **host = hosts_of(arena, node->name); *host; host++) {
            const GPtrArray *types =
                g_hash_table_lookup(typed, *host) ?: g_hash_table_lookup(typed, "");
            for (char **each = declared; *each; each++)
                add_declared(&gres, *each, types);
            if (text->len)
                group_add(arena, groups, arena_printf(arena, "%s", text->str), *host);
            g_string_truncate(text, 0);
        }
    }
    groups_write(writer, groups, "GRES");
}

/* The agent finds the GPUs, their files and their cores by itself. */
static void judge_devices(const struct slurm_files *site, struct import_writer *writer)
{
    static const struct import_mapping verdicts[] = {
        {"NodeName Name Type Count AutoDetect Cores CPUs", .usual = "*"},
        {"File MultipleFiles", .usual = "/dev/nvidia* /dev/dri/*",
         .why = "name the files as device_files in agent.conf"},
        {"Flags", .usual = "CountOnly nvidia_gpu_env amd_gpu_env"},
        {0},
    };
    writer->subject = "device";
    for_each_object (device, &site->devices) {
        struct foreign_attribute *name = attribute_of(device, "Name");
        if (name && !slurm_as_gres(writer->arena, name->value))
            import_lose(writer, name, "a GPU is not shared between jobs, unless MIG divides it");
        else
            import_map_rest(writer, device, verdicts);
    }
}

/* Switches */

/* From the top down, as in `spine/leaf`. Of several switches above one, the first counts. */
static const char *path_of(struct arena *arena, GHashTable *parents, const char *name)
{
    const char *path = name;
    for (unsigned level = 1;
         level < SWITCH_LEVELS_MAX && (name = g_hash_table_lookup(parents, name)); level++)
        path = arena_printf(arena, "%s/%s", name, path);
    return path;
}

static GHashTable *parents_of_switches(const struct slurm_files *site, struct arena *arena)
{
    GHashTable *parents = arena_table(arena, g_str_hash, g_str_equal);
    for_each_object (each, &site->switches)
        for (char **child = hosts_of(arena, attribute_text(each, "Switches", "")); *child; child++)
            if (!g_hash_table_contains(parents, *child))
                g_hash_table_insert(parents, *child, (char *)each->name);
    return parents;
}

static void write_switches(const struct slurm_files *site, struct import_writer *writer)
{
    struct arena *arena = writer->arena;
    GHashTable *parents = parents_of_switches(site, arena);
    GHashTable *unplaced = arena_table(arena, g_str_hash, g_str_equal);
    for_each_object (node, &site->nodes)
        add_hosts(arena, unplaced, node->name);
    GTree *groups = groups_new(arena);
    for_each_object (each, &site->switches) {
        writer->subject = arena_printf(arena, "switch %s", each->name);
        const char *path = path_of(arena, parents, each->name);
        bool has_others = false;
        for (char **host = hosts_of(arena, attribute_text(each, "Nodes", "")); *host; host++) {
            if (g_hash_table_remove(unplaced, *host))
                group_add(arena, groups, path, *host);
            else
                has_others = true;
        }
        if (has_others)
            import_lose(writer, attribute_of(each, "Nodes"),
                        "those not in slurm.conf, or already on another switch, are left out");
        import_map_rest(writer, each,
                        (const struct import_mapping[]){{"LinkSpeed", .usual = "*"}, {0}});
    }
    groups_write(writer, groups, "SWITCH");
}

/* Nodes */

static const struct import_mapping node_mappings[] = {
    {"RealMemory", " MEM=", slurm_as_size},
    {"Feature Features", " FEATURES=", slurm_as_names},
    {"NodeAddr BcastAddr Port Reason Comment Gres", .usual = "*"},
    {"State", .usual = "UNKNOWN IDLE CLOUD",
     .why = "`waka nodes offline` takes a node out of service"},
    {"TmpDisk", .usual = "0", .why = "Waka does not count disk"},
    {"MemSpecLimit CoreSpecCount CpuSpecList",
     .why = "lower MEM or PROCS by what the system is to keep"},
    {"CPUs Procs Boards Sockets* CoresPerSocket ThreadsPerCore Weight",
     .why = "Waka cannot take that value"},
    {0},
};

/* Every list of hosts in the result has Slurm's names for them. */
static void judge_host_names(const struct slurm_files *site, struct import_writer *writer,
                             const struct foreign_object *node)
{
    struct foreign_attribute *hosts = attribute_take(node, "NodeHostname");
    if (hosts &&
        !g_str_equal(slurm_node_list(site, hosts->value), slurm_node_list(site, node->name)))
        import_lose(writer, hosts,
                    "each agent must have its NodeName as its name, or it is in no class");
}

void slurm_write_nodes(const struct slurm_files *site, struct import_writer *writer)
{
    int64_t lightest = INT64_MAX, heaviest = 0;
    for_each_object (node, &site->nodes) {
        lightest = MIN(lightest, slurm_number_of(node, "Weight", 1));
        heaviest = MAX(heaviest, slurm_number_of(node, "Weight", 1));
    }
    import_write(writer, "\n# Nodes. Each appears once its agent connects.\n%s",
                 lightest < heaviest ? "NODEALLOCATIONPOLICY PRIORITY\n" : "");
    for_each_object (node, &site->nodes) {
        writer->subject = arena_printf(writer->arena, "node %s", node->name);
        import_write(writer, "NODECFG[%s]", slurm_node_list(site, node->name));
        write_procs(writer, node);
        judge_host_names(site, writer, node);
        if (slurm_number_of(node, "Weight", -1) >= 0)
            attribute_take(node, "Weight");
        if (lightest < heaviest)
            import_write(writer, " PRIORITY=%" PRId64,
                         MIN(heaviest - slurm_number_of(node, "Weight", 1), INT32_MAX));
        import_map_rest(writer, node, node_mappings);
        import_write(writer, "\n");
    }
    write_gres(site, writer);
    judge_devices(site, writer);
    write_switches(site, writer);
}
