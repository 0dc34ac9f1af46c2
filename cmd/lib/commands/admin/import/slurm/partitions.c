/* Partitions become classes. */
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/limits.h"
#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/config/table.h"

/* `2.5`, or for memory `0.25G`: so much for each MiB, unless a unit follows. */
static const char *as_rate(struct arena *arena, const char *resource, const char *weight)
{
    char *unit, text[G_ASCII_DTOSTR_BUF_SIZE];
    double rate = g_ascii_strtod(weight, &unit);
    uint64_t unit_mb = 1;
    bool is_memory = g_str_equal(resource, "mem");
    if (unit == weight || !(rate >= 0 && rate <= 1e6) ||
        (*unit &&
         (!is_memory || !slurm_size_parse(arena_printf(arena, "1%s", unit), &unit_mb, NULL))))
        return NULL;
    g_ascii_formatd(text, sizeof text, "%.3f", is_memory ? rate * 1024 / (double)unit_mb : rate);
    return arena_printf(arena, "%s:%s", resource, text);
}

/* `CPU=1.0,Mem=0.25G,GRES/gpu=2`. */
static const char *as_rates(struct arena *arena, const char *value)
{
    const char *rates = NULL;
    for (char **each = import_split(arena, value); *each; each++) {
        char *weight = arena_printf(arena, "%s", *each);
        const char *tres = strsep(&weight, "=");
        const char *resource = names_include("cpu", tres)   ? "procs"
                               : names_include("mem", tres) ? "mem"
                               : names_include("gres/* license/*", tres)
                                   ? slurm_as_gres(arena, strchr(tres, '/') + 1)
                                   : NULL;
        const char *rate = resource && weight ? as_rate(arena, resource, weight) : NULL;
        if (!rate)
            return NULL;
        rates = rates ? arena_printf(arena, "%s,%s", rates, rate) : rate;
    }
    return !rates || strstr(rates, "procs:") ? rates : arena_printf(arena, "procs:0,%s", rates);
}

static const char *as_tier(struct arena *arena, const char *value)
{
    return g_str_equal(value, "0") ? value : import_as_count(arena, value);
}

static const struct import_mapping mappings[] = {
    {"DefaultTime DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode DefCpuPerGPU MinNodes "
     "MaxCPUsPerNode",
     .usual = SLURM_NO_LIMIT " NONE 0"},
    {"DefaultTime", " DEFAULT.WCLIMIT=", slurm_as_time},
    {"MinNodes", " MIN.NODE=", import_as_count},
    {"DefMemPerCPU", " DEFAULT.PMEM=", slurm_as_size},
    {"DefMemPerNode", " DEFAULT.MEM=", slurm_as_size,
     .why = "this default is for the whole job, not for each of its nodes"},
    {"MaxMemPerCPU", " MAX.PMEM=", slurm_as_size,
     .why = "a job that asks for more is refused, where Slurm gave it more processors"},
    {"MaxCPUsPerNode", " MAXPROCPERNODE=", import_as_count,
     .why = "this bounds each job, and not all of the partition's jobs on a node"},
    {"DefCpuPerGPU", " DEFAULT.PROCPERGPU=", import_as_count},
    {"OverTimeLimit", " WCOVERRUN=", slurm_as_time},
    {"PriorityTier", " PRIORITYTIER=", as_tier},
    {"TRESBillingWeights", " CHARGERATE=", as_rates},
    {"DefMemPerGPU", .why = "memory has a default for each processor: DEFAULT.PMEM"},
    {"OverSubscribe Shared", .usual = "NO", .why = "a processor is never given to two jobs"},
    {"Hidden", .usual = "NO", .why = "everybody sees every class"},
    {"AllocNodes", .usual = "ALL", .why = "a class is open to every host that may submit"},
    {"DisableRootJobs", .usual = "YES", .why = "ALLOWROOTJOBS is one setting for all classes"},
    {"LLN", .usual = "NO"},
    {"State", .usual = "UP"},
    {0},
};

/* Returns false if the list cannot be written. */
static bool write_list(struct import_writer *writer, struct foreign_attribute *list,
                       const char *before)
{
    if (!list || names_include("ALL", list->value) || !*list->value)
        return true;
    const char *names = slurm_as_names(writer->arena, list->value);
    if (names)
        import_write(writer, "%s%s", before, names);
    else
        import_lose(writer, list, "only plain names can be listed, so the class is DISABLED");
    return names;
}

/* Returns whether it is open. Closed is the safer mistake. */
static bool write_access(struct import_writer *writer, const struct foreign_object *partition)
{
    static const char *const lists[][2] = {{"AllowGroups", " REQUIREDGROUPLIST="},
                                           {"AllowAccounts", " REQUIREDACCOUNTLIST="},
                                           {"DenyAccounts", " EXCLUDEDACCOUNTLIST="},
                                           {"DenyQos", " EXCLUDEDQOSLIST="}};
    bool is_open = true;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        is_open &= write_list(writer, attribute_take(partition, lists[i][0]), lists[i][1]);
    if (attribute_is_true(attribute_take(partition, "RootOnly")))
        import_write(writer, " REQUIREDUSERLIST=root");
    return is_open;
}

/* A QLIST on the class would give these QOS to everybody. That is done only if the accounts are
 * not known; otherwise a rule, which is returned, refuses the other QOS. */
static const char *write_allowed_qos(const struct slurm_files *site, struct import_writer *writer,
                                     const struct foreign_object *partition, bool *is_open)
{
    struct foreign_attribute *list = attribute_take(partition, "AllowQos");
    if (!list || names_include("ALL", list->value))
        return "";
    const char *names = slurm_as_names(writer->arena, list->value);
    if (names && site->root.name)
        return arena_printf(writer->arena,
                            "SUBMITCFG[qos-of-%s] IF=\"class=%s qos!=%s\" REFUSE=\"Invalid qos "
                            "specification: partition %s takes only %s\"\n",
                            partition->name, partition->name, names, partition->name, names);
    *is_open &= write_list(writer, list, " QLIST=");
    if (names)
        import_lose(writer, list, "without --accounts, anybody may use the class and these QOS");
    return "";
}

/* What the partitions' QOS have in common. */
struct partition_qos {
    GHashTable *used;
    GTree *replaced;
};

static void write_limits(const struct slurm_files *site, struct import_writer *writer,
                         const struct foreign_object *partition, struct partition_qos all_qos)
{
    struct slurm_limits limits = slurm_limits_begin(writer, NULL);
    limits.is_of_class = true;
    slurm_limits_add_per_job(&limits, partition);
    /* Such a default gives way to the limit, in both. */
    if (slurm_time_of(partition, "DefaultTime", 0) > slurm_time_of(partition, "MaxTime", INT64_MAX))
        attribute_take(partition, "DefaultTime");
    struct foreign_attribute *name = attribute_take(partition, "QOS");
    const struct foreign_object *qos = name ? object_named(&site->qos, name->value) : NULL;
    if (qos) {
        limits.replaced = all_qos.replaced;
        slurm_limits_add_totals(&limits, qos);
        slurm_limits_add_per_job(&limits, qos);
    }
    if (name && !qos)
        import_lose(writer, name, "give --qos with a list that has it, for its limits");
    else if (qos && !g_hash_table_add(all_qos.used, (char *)qos->name))
        import_lose(writer, name,
                    "each class has these limits to itself, and shares them with none");
    slurm_limits_write(&limits);
}

static bool write_nodes(const struct slurm_files *site, struct import_writer *writer,
                        const struct foreign_object *partition)
{
    const char *nodes = attribute_text(partition, "Nodes", "");
    if (names_include("ALL", nodes))
        return true;
    const char *hosts = slurm_node_list(site, nodes);
    if (*hosts)
        import_write(writer, " HOSTLIST=%s", hosts);
    else
        import_lose(writer, &(struct foreign_attribute){"Nodes", nodes, partition->place},
                    "it has no nodes, so the class is DISABLED");
    return *hosts;
}

static void write_sharing(struct import_writer *writer, const struct foreign_object *partition)
{
    struct foreign_attribute *sharing = attribute_of(partition, "OverSubscribe Shared");
    if (sharing && names_include("EXCLUSIVE", sharing->value)) {
        import_write(writer, " NODEACCESSPOLICY=SINGLEJOB");
        sharing->is_taken = true;
        attribute_take(partition, "ExclusiveUser");
    } else if (attribute_is_true(attribute_take(partition, "ExclusiveUser"))) {
        import_write(writer, " NODEACCESSPOLICY=SINGLEUSER");
    }
}

static void write_partition(const struct slurm_files *site, struct import_writer *writer,
                            const struct foreign_object *partition, struct partition_qos all_qos)
{
    writer->subject = arena_printf(writer->arena, "partition %s", partition->name);
    import_write(writer, "CLASSCFG[%s]", partition->name);
    size_t bare = writer->text->len;
    bool is_open = write_nodes(site, writer, partition);
    is_open &= write_access(writer, partition);
    const char *rule = write_allowed_qos(site, writer, partition, &is_open);
    write_limits(site, writer, partition, all_qos);
    write_sharing(writer, partition);
    if (!attribute_of(partition, "PriorityTier"))
        import_put(writer, attribute_of(partition, "Priority"), " PRIORITYTIER=", as_tier);

    const struct foreign_attribute *state = attribute_of(partition, "State");
    if (slurm_list_has(state, "DOWN INACTIVE"))
        import_write(writer, " STOPPED=TRUE");
    if (slurm_list_has(state, "DOWN INACTIVE DRAIN"))
        attribute_take(partition, "State");
    bool needs_reservation = attribute_is_true(attribute_take(partition, "ReqResv"));
    import_map_rest(writer, partition, mappings);
    if (!is_open || slurm_list_has(state, "DRAIN INACTIVE"))
        import_write(writer, " DISABLED=TRUE");
    import_write(writer, "%s\n%s", writer->text->len > bare ? "" : " DISABLED=FALSE", rule);
    if (needs_reservation)
        import_write(writer,
                     "SUBMITCFG[reservation-in-%s] IF=\"class=%s reservation=NONE\" "
                     "REFUSE=\"partition %s takes only jobs in a reservation\"\n",
                     partition->name, partition->name, partition->name);
}

void slurm_write_partitions(const struct slurm_files *site, struct import_writer *writer)
{
    import_write(writer, "\n# Partitions\n");
    struct partition_qos all_qos = {arena_table(writer->arena, g_str_hash, g_str_equal),
                                    slurm_lowest_limits(site, writer, true)};
    const char *usual = NULL;
    for_each_object (partition, &site->partitions) {
        if (attribute_is_true(attribute_take(partition, "Default")))
            usual = partition->name;
        write_partition(site, writer, partition, all_qos);
    }
    if (usual)
        import_write(writer, "DEFAULTCLASS %s\n", usual);
    if (site->partitions.n_items && !object_named(&site->partitions, DEFAULT_CLASS))
        import_write(writer, "# Waka always has this class; Slurm did not.\n"
                             "CLASSCFG[" DEFAULT_CLASS "] DISABLED=TRUE\n");
}
