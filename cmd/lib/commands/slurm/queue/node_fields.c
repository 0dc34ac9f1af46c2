#include "cmd/lib/commands/slurm/queue/node_fields.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/slurm/queue/node_states.h"
#include "cmd/lib/commands/slurm/style.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "proto/base/idioms.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

/* What may differ among the nodes of a line. */
enum node_size {
    SIZE_CPUS,
    SIZE_MEMORY,
    SIZE_SOCKETS,
    SIZE_CORES,
    SIZE_THREADS,
    SIZES
};

struct node_facts {
    const char *partition, *marked_partition, *availability, *job_size, *sharing, *groups;
    const char *default_time, *cpus_max, *preemption;
    int64_t limit_s, tier, priority;

    const char *hosts, *host, *features, *gres, *gres_used, *reason, *whole_state, *partitions;
    struct slurm_node_state state;
    int64_t first, memory_used_mb;

    const char *sizes[SIZES], *layout;
    int64_t least[SIZES];

    const char *nodes_busy_idle, *nodes_by_state, *cpus_by_state, *tres, *tres_used, *node_tres;
    int64_t nodes, cpus, cpus_used;

    /* As scontrol has them. */
    const char *is_default, *partition_state, *access, *default_limit, *nodes_max, *memory;
    const char *is_user_exclusive;
    int64_t nodes_min;
};

#define AT(form, member) SLURM_##form, offsetof(struct node_facts, member)
#define ORDER(member) .order = offsetof(struct node_facts, member)
#define STATE_FLAGS (FIELD_OF_NODE | FIELD_OF_STATE)
#define SIZE(which) AT(TEXT, sizes[SIZE_##which]), FIELD_OF_SIZE, ORDER(least[SIZE_##which])

const struct slurm_field slurm_node_fields[] = {
    {'a', "Available", "AVAIL", AT(TEXT, availability), FIELD_OF_PARTITION},
    {'b', "features_act", "ACTIVE_FEATURES", AT(TEXT, features), FIELD_OF_NODE},
    {'c', "CPUs", "CPUS", SIZE(CPUS)},
    {'d', "Disk", "TMP_DISK", .fixed = "0"},
    {'e', "FreeMem", "FREE_MEM", .fixed = "N/A"},
    {'f', "Features", "AVAIL_FEATURES", AT(TEXT, features), FIELD_OF_NODE},
    {'g', "Groups", "GROUPS", AT(TEXT, groups), FIELD_OF_PARTITION},
    {'h', "OverSubscribe", "OVERSUBSCRIBE", AT(TEXT, sharing), FIELD_OF_PARTITION},
    {'l', "Time", "TIMELIMIT", AT(DURATION, limit_s), FIELD_OF_PARTITION},
    {'m', "Memory", "MEMORY", SIZE(MEMORY)},
    {'n', "NodeHost", "HOSTNAMES", AT(TEXT, host), FIELD_OF_NODE, ORDER(first)},
    {'o', "NodeAddr", "NODE_ADDR", AT(TEXT, host), FIELD_OF_NODE, ORDER(first)},
    {'p', "PriorityTier", "PRIO_TIER", AT(NUMBER, tier), FIELD_OF_PARTITION},
    {'r', "Root", "ROOT", .fixed = "no"},
    {'s', "Size", "JOB_SIZE", AT(TEXT, job_size), FIELD_OF_PARTITION},
    {'t', "StateCompact", "STATE", AT(TEXT, state.code), STATE_FLAGS, ORDER(state.order)},
    {'u', "User", "USER", .fixed = "Unknown"},
    {'v', "Version", "VERSION", .fixed = SLURM_VERSION},
    {'w', "Weight", "WEIGHT", .fixed = "1"},
    {'z', "SocketCoreThread", "S:C:T", AT(TEXT, layout), FIELD_OF_SIZE},
    {'A', "NodeAI", "NODES(A/I)", AT(TEXT, nodes_busy_idle)},
    {'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", AT(TEXT, cpus_max), FIELD_OF_PARTITION},
    {'C', "CPUsState", "CPUS(A/I/O/T)", AT(TEXT, cpus_by_state), ORDER(cpus)},
    {'D', "Nodes", "NODES", AT(NUMBER, nodes)},
    {'E', "Reason", "REASON", AT(TEXT, reason), FIELD_OF_NODE},
    {'F', "NodeAIOT", "NODES(A/I/O/T)", AT(TEXT, nodes_by_state), ORDER(nodes)},
    {'G', "Gres", "GRES", AT(TEXT, gres), FIELD_OF_NODE},
    {'H', "TimeStamp", "TIMESTAMP", .fixed = "Unknown"},
    {'I', "PriorityJobFactor", "PRIO_JOB_FACTOR", AT(NUMBER, priority), FIELD_OF_PARTITION},
    {'L', "DefaultTime", "DEFAULTTIME", AT(TEXT, default_time), FIELD_OF_PARTITION},
    {'M', "PreemptMode", "PREEMPT_MODE", AT(TEXT, preemption), FIELD_OF_PARTITION},
    {'N', "NodeList", "NODELIST", AT(TEXT, hosts), ORDER(first)},
    {'O', "CPUsLoad", "CPU_LOAD", .fixed = "N/A"},
    {'P', "Partition", "PARTITION", AT(TEXT, marked_partition), FIELD_OF_PARTITION,
     .keeps_star = true},
    {'R', "PartitionName", "PARTITION", AT(TEXT, partition), FIELD_OF_PARTITION},
    {'S', "AllocNodes", "ALLOCNODES", .fixed = "all"},
    {'T', "StateLong", "STATE", AT(TEXT, state.name), STATE_FLAGS, ORDER(state.order)},
    {'U', "UserLong", "USER", .fixed = "Unknown"},
    {'V', "Cluster", "CLUSTER", .fixed = "N/A"},
    {'X', "Sockets", "SOCKETS", SIZE(SOCKETS)},
    {'Y', "Cores", "CORES", SIZE(CORES)},
    {'Z', "Threads", "THREADS", SIZE(THREADS)},

    {0, "AllocMem", "ALLOCMEM", AT(NUMBER, memory_used_mb), FIELD_OF_NODE},
    {0, "Comment", "COMMENT"},
    {0, "Extra", "EXTRA"},
    {0, "GresUsed", "GRES_USED", AT(TEXT, gres_used), FIELD_OF_NODE},
    {0, "Port", "PORT", .fixed = "0"},
    {0, "Priority", "PRIO_TIER", AT(NUMBER, tier), FIELD_OF_PARTITION},
    {0, "StateComplete", "STATECOMPLETE", AT(TEXT, whole_state), FIELD_OF_NODE},

    /* For scontrol. */
    {0, "whole_state", NULL, AT(TEXT, state.whole)},
    {0, "why", NULL, AT(TEXT, state.reason)},
    {0, "partitions", NULL, AT(TEXT, partitions)},
    {0, "total_cpus", NULL, AT(NUMBER, cpus)},
    {0, "cpus_used", NULL, AT(NUMBER, cpus_used)},
    {0, "tres", NULL, AT(TEXT, tres)},
    {0, "node_tres", NULL, AT(TEXT, node_tres)},
    {0, "tres_used", NULL, AT(TEXT, tres_used)},
    {0, "is_default", NULL, AT(TEXT, is_default)},
    {0, "partition_state", NULL, AT(TEXT, partition_state)},
    {0, "access", NULL, AT(TEXT, access)},
    {0, "default_limit", NULL, AT(TEXT, default_limit)},
    {0, "nodes_min", NULL, AT(NUMBER, nodes_min)},
    {0, "nodes_max", NULL, AT(TEXT, nodes_max)},
    {0, "memory_limits", NULL, AT(TEXT, memory)},
    {0, "is_user_exclusive", NULL, AT(TEXT, is_user_exclusive)},
    {0},
};

static const char *joined(struct arena *arena, char *const *names, size_t count, const char *none)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", names[i]);
    const char *whole = arena_keep(arena, g_string_free(text, false), g_free);
    return count ? whole : none;
}

static const char *bound_text(struct arena *arena, int64_t bound, const char *none)
{
    return bound ? arena_printf(arena, "%" PRId64, bound) : none;
}

static const char *access_text(struct arena *arena, const Waka__ClassView *class)
{
    bool denies_accounts = class->n_excluded_accounts && !class->n_accounts;
    bool denies_qos = class->n_excluded_qos && !class->n_qos;
    return arena_printf(
        arena, "AllowGroups=%s %sAccounts=%s %sQos=%s",
        joined(arena, class->groups, class->n_groups, "ALL"), denies_accounts ? "Deny" : "Allow",
        joined(arena, class->accounts, class->n_accounts,
               joined(arena, class->excluded_accounts, class->n_excluded_accounts, "ALL")),
        denies_qos ? "Deny" : "Allow",
        joined(arena, class->qos, class->n_qos,
               joined(arena, class->excluded_qos, class->n_excluded_qos, "ALL")));
}

static void fill_limits(struct arena *arena, const Waka__ClassView *class, struct node_facts *facts)
{
    facts->limit_s = class->walltime_max_s ?: DURATION_INFINITE_S;
    int64_t default_s = class->default_walltime_s;
    facts->default_time = default_s ? slurm_duration_short(arena, default_s) : "n/a";
    facts->default_limit = default_s ? slurm_duration(arena, default_s) : "NONE";
    facts->nodes_min = class->nodes_min;
    facts->nodes_max = bound_text(arena, class->nodes_max, "UNLIMITED");
    facts->job_size = MAX(class->nodes_min, 1) == class->nodes_max
                          ? facts->nodes_max
                          : arena_printf(arena, "%" PRId64 "-%s", MAX(class->nodes_min, 1),
                                         bound_text(arena, class->nodes_max, "infinite"));
    facts->cpus_max = bound_text(arena, class->procs_per_node_max, "UNLIMITED");
    facts->memory = arena_printf(arena, "DefMemPer%s=%s MaxMemPer%s=%s",
                                 class->default_memory_is_per_proc ? "CPU" : "Node",
                                 bound_text(arena, class->default_memory_mb, "UNLIMITED"),
                                 class->proc_memory_max_mb ? "CPU" : "Node",
                                 bound_text(arena, class->proc_memory_max_mb, "UNLIMITED"));
}

static void fill_partition(struct arena *arena, const Waka__ClassList *list,
                           const Waka__ClassView *class, struct node_facts *facts)
{
    /* By whether it starts no jobs, and whether it takes none. */
    static const char *const states[2][2][2] = {{{"up", "UP"}, {"drain", "DRAIN"}},
                                                {{"down", "DOWN"}, {"inact", "INACTIVE"}}};
    const char *const *state = states[class->stopped || list->paused][class->disabled != 0];
    facts->availability = state[0];
    facts->partition_state = state[1];
    facts->partition = class->name;
    facts->marked_partition =
        arena_printf(arena, "%s%s", class->name, class->is_default ? "*" : "");
    facts->is_default = class->is_default ? "YES" : "NO";
    facts->sharing =
        class->node_access >= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB ? "EXCLUSIVE" : "NO";
    facts->is_user_exclusive =
        class->node_access == WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER ? "YES" : "NO";
    facts->groups = joined(arena, class->groups, class->n_groups, "all");
    facts->access = access_text(arena, class);
    facts->preemption = class->is_preemptible ? list->preempt_policy : "OFF";
    facts->tier = class->tier;
    facts->priority = class->priority ?: 1;
    fill_limits(arena, class, facts);
}

/* With `used`, how many of each are in use. Only a node's agent knows which. */
static const char *gres_text(struct arena *arena, const Waka__Resources *capacity,
                             const Waka__Resources *used)
{
    char **items = arena_array(arena, char *, capacity->n_gres + 1);
    for (size_t i = 0; i < capacity->n_gres; i++) {
        const char *name = capacity->gres[i]->name;
        items[i] = arena_printf(arena, "%s:%" PRIu64 "%s", slurm_gres_name(arena, name),
                                used ? gres_count_in(used, name) : capacity->gres[i]->count,
                                used && gres_same_base(name, GRES_GPUS) ? "(IDX:N/A)" : "");
    }
    return joined(arena, items, capacity->n_gres, NULL);
}

static void fill_node(struct arena *arena, const Waka__NodeView *view, struct node_facts *facts)
{
    const Waka__NodeProfile *profile = view->profile;
    facts->host = view->node->name;
    facts->features = joined(arena, profile->features, profile->n_features, NULL);
    facts->gres = gres_text(arena, profile->capacity, NULL);
    facts->gres_used = gres_text(arena, profile->capacity, view->used);
    facts->memory_used_mb = (int64_t)view->used->memory_mb;
    facts->state = slurm_node_state(arena, view);
    facts->reason = facts->state.reason ?: "none";
    facts->whole_state = arena_keep(arena, g_ascii_strdown(facts->state.whole, -1), g_free);
}

/* Where the processors are not the hardware's, each is taken for a socket, as Slurm does. */
static void measure(const Waka__NodeView *view, int64_t sizes[SIZES])
{
    const Waka__Hardware *hardware = view->node->hardware;
    uint32_t procs = view->profile->capacity->procs;
    bool is_known = hardware && hardware->sockets && hardware->cores &&
                    (procs == hardware->cores || procs == hardware->threads);
    sizes[SIZE_CPUS] = procs;
    sizes[SIZE_MEMORY] = (int64_t)view->profile->capacity->memory_mb;
    sizes[SIZE_SOCKETS] = is_known ? hardware->sockets : procs;
    sizes[SIZE_CORES] = is_known ? hardware->cores / hardware->sockets : 1;
    sizes[SIZE_THREADS] = is_known ? procs / hardware->cores : 1;
}

static const Waka__NodeView *member_at(const struct node_line *group, size_t i)
{
    return group->site->nodes->pdata[GPOINTER_TO_UINT(group->members[i])];
}

static void fill_sizes(struct arena *arena, const struct node_line *group, struct node_facts *facts)
{
    bool differs[SIZES] = {0};
    for (size_t i = 0; i < group->count; i++) {
        int64_t sizes[SIZES];
        measure(member_at(group, i), sizes);
        for (enum node_size size = 0; size < SIZES; size++) {
            differs[size] |= i && sizes[size] != facts->least[size];
            facts->least[size] = i ? MIN(sizes[size], facts->least[size]) : sizes[size];
        }
    }
    for (enum node_size size = 0; size < SIZES; size++)
        facts->sizes[size] =
            arena_printf(arena, "%" PRId64 "%s", facts->least[size], differs[size] ? "+" : "");
    facts->layout = arena_printf(arena, "%s:%s:%s", facts->sizes[SIZE_SOCKETS],
                                 facts->sizes[SIZE_CORES], facts->sizes[SIZE_THREADS]);
}

static void fill_totals(struct arena *arena, const struct node_line *group,
                        struct node_facts *facts)
{
    struct slurm_tres all = {0}, used = {.is_unbilled = true};
    uint64_t idle_cpus = 0;
    size_t busy = 0, idle = 0;
    char **names = arena_array(arena, char *, group->count + 1);
    for (size_t i = 0; i < group->count; i++) {
        const Waka__NodeView *view = member_at(group, i);
        const Waka__Resources *capacity = view->profile->capacity;
        bool takes_jobs = slurm_node_state(arena, view).takes_jobs;
        names[i] = view->node->name;
        slurm_tres_add(arena, &all, capacity, 1);
        slurm_tres_add(arena, &used, view->used, 1);
        idle_cpus += takes_jobs && !node_is_full(view) ? capacity->procs - view->used->procs : 0;
        busy += view->n_tenants && !view->node->lost;
        idle += !view->n_tenants && takes_jobs;
    }
    facts->hosts = slurm_hosts(arena, names, group->count);
    facts->nodes = (int64_t)group->count;
    facts->cpus = (int64_t)all.cpus;
    facts->cpus_used = (int64_t)used.cpus;
    facts->nodes_busy_idle = arena_printf(arena, "%zu/%zu", busy, idle);
    facts->nodes_by_state = arena_printf(arena, "%s/%zu/%zu", facts->nodes_busy_idle,
                                         group->count - busy - idle, group->count);
    facts->cpus_by_state =
        arena_printf(arena, "%" PRIu64 "/%" PRIu64 "/%" PRIu64 "/%" PRIu64, used.cpus, idle_cpus,
                     all.cpus - MIN(used.cpus + idle_cpus, all.cpus), all.cpus);
    facts->tres_used = slurm_tres_text(arena, &used, SLURM_TRES_BY_KIND, 0);
    facts->node_tres = slurm_tres_text(arena, &all, SLURM_TRES_BY_KIND, 0);
    all.nodes = group->count;
    facts->tres = slurm_tres_text(arena, &all, SLURM_TRES_BY_KIND, 0);
}

const void *node_line_record(struct arena *arena, const struct node_line *group)
{
    struct node_facts *facts =
        arena_struct(arena, struct node_facts, .host = "", .reason = "none", .whole_state = "n/a",
                     .state = {"n/a", "n/a"}, .partitions = group->partitions);
    if (group->class)
        fill_partition(arena, group->site->list, group->class, facts);
    if (group->count) {
        facts->first = GPOINTER_TO_UINT(group->members[0]);
        fill_node(arena, member_at(group, 0), facts);
    }
    fill_sizes(arena, group, facts);
    fill_totals(arena, group, facts);
    return facts;
}
