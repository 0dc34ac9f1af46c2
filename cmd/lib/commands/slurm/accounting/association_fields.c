#include "cmd/lib/commands/slurm/accounting/association_fields.h"

#include <inttypes.h>

#include "cmd/lib/commands/slurm/accounting/word_sets.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "proto/base/idioms.h"

#define FIELD(name, text)                                                                          \
    static const char *name(struct arena *arena, const void *data)                                 \
    {                                                                                              \
        const struct association_row *row = data;                                                  \
        const Waka__Association *of G_GNUC_UNUSED = row->association;                              \
        return text;                                                                               \
    }

/* NULL for no limit. */
static const char *limit(struct arena *arena, int64_t count)
{
    return count < 0 ? NULL : arena_printf(arena, "%" PRId64, count);
}

static const char *memory_limit(struct arena *arena, int64_t size_mb)
{
    return size_mb < 0 ? NULL : slurm_size(arena, (uint64_t)size_mb * 1024, 0);
}

static void add_item(GString *list, const char *name, const char *amount)
{
    if (amount)
        g_string_append_printf(list, "%s%s=%s", list->len ? "," : "", name, amount);
}

static const char *tres_limits(struct arena *arena, const Waka__Ceilings *most)
{
    GString *list = g_string_new(NULL);
    add_item(list, "cpu", limit(arena, most->procs));
    for (size_t i = 0; i < most->n_gres; i++)
        add_item(list, arena_printf(arena, "gres/%s", slurm_gres_name(arena, most->gres[i]->name)),
                 limit(arena, most->gres[i]->count));
    add_item(list, "mem", memory_limit(arena, most->memory_mb));
    add_item(list, "node", limit(arena, most->nodes));
    return arena_keep(arena, g_string_free(list, false), g_free);
}

static const char *qos_list(struct arena *arena, const Waka__Association *of)
{
    GHashTable *set = NULL;
    for (size_t i = 0; i < of->n_qos; i++)
        word_set_add(arena, &set, slurm_qos_name(of->qos[i]));
    size_t count;
    return arena_keep(arena, g_strjoinv(",", word_set_list(arena, set, &count)), g_free);
}

static const char *account_name(const Waka__Association *of)
{
    return *of->account || *of->user ? of->account : "root";
}

static const char *admin_level(const char *level)
{
    return g_str_equal(level, "ADMIN1")   ? "Administrator"
           : g_str_equal(level, "ADMIN2") ? "Operator"
                                          : "None";
}

FIELD(cluster, row->cluster)
FIELD(account, arena_printf(arena, "%*s%s", row->is_indented ? (int)of->depth + !!*of->account : 0,
                            "", account_name(of)))
FIELD(description, account_name(of))
FIELD(organization, *of->parent ? of->parent : account_name(of))
FIELD(parent, *of->user || !*of->account ? NULL : *of->parent ? of->parent : "root")
FIELD(user, of->user)
FIELD(name, row->is_qos ? slurm_qos_name(of->qos[0]) : *of->user ? of->user : account_name(of))
FIELD(default_account, of->default_account)
FIELD(level, *of->user ? admin_level(of->level) : NULL)
FIELD(shares, limit(arena, of->shares))
FIELD(priority, of->priority || row->is_qos ? arena_printf(arena, "%" PRId64, of->priority) : NULL)
FIELD(qos, qos_list(arena, of))
FIELD(default_qos, *of->user ? slurm_qos_name(of->qos[0]) : NULL)
FIELD(granted,
      of->granted_ms < 0 ? NULL : arena_printf(arena, "billing=%" PRId64, of->granted_ms / 60000))
FIELD(all_jobs, *of->user ? NULL : limit(arena, of->together->jobs))
FIELD(all_submitted, *of->user ? NULL : limit(arena, of->together->submitted_jobs))
FIELD(all_cpus, limit(arena, of->together->procs))
FIELD(all_nodes, limit(arena, of->together->nodes))
FIELD(all_memory, memory_limit(arena, of->together->memory_mb))
FIELD(all_tres, tres_limits(arena, of->together))
FIELD(user_jobs, limit(arena, of->each_user->jobs))
FIELD(user_submitted, limit(arena, of->each_user->submitted_jobs))
FIELD(user_cpus, limit(arena, of->each_user->procs))
FIELD(user_nodes, limit(arena, of->each_user->nodes))
FIELD(user_tres, tres_limits(arena, of->each_user))
FIELD(job_cpus, limit(arena, of->each_job->procs))
FIELD(job_nodes, limit(arena, of->each_job->nodes))
FIELD(job_tres, tres_limits(arena, of->each_job))
FIELD(job_walltime,
      of->each_job->walltime_s < 0 ? NULL : slurm_duration(arena, of->each_job->walltime_s))

const struct table_field association_fields[] = {
    {"Account", 10, account},
    {"Acct", 10, account, "Account"},
    {"AdminLevel", 9, level, "Admin"},
    {"Cluster", 10, cluster},
    {"ControlHost", 15},
    {"ControlPort", 12},
    {"DefaultAccount", 10, default_account, "Def Acct"},
    {"DefaultQOS", 9, default_qos, "Def QOS"},
    {"Description", 20, description, "Descr"},
    {"Fairshare", 9, shares, "Share"},
    {"Flags", 20},
    {"GraceTime", 10},
    {"GrpCPUMins", 11},
    {"GrpCPUs", 8, all_cpus},
    {"GrpJobs", 7, all_jobs},
    {"GrpMemory", 7, all_memory, "GrpMem"},
    {"GrpNodes", 8, all_nodes},
    {"GrpSubmitJobs", 9, all_submitted, "GrpSubmit"},
    {"GrpTRES", 13, all_tres},
    {"GrpTRESMins", 13, granted},
    {"GrpTRESRunMins", 13},
    {"GrpWall", 11},
    {"ID", 6},
    {"MaxCPUs", 8, job_cpus},
    {"MaxCPUMinsPerJob", 11, NULL, "MaxCPUMins"},
    {"MaxCPUsPerJob", 8, job_cpus, "MaxCPUs"},
    {"MaxCPUsPerUser", 9, user_cpus, "MaxCPUsPU"},
    {"MaxJobs", 7, user_jobs},
    {"MaxJobsPA", 9},
    {"MaxJobsPerAccount", 9, NULL, "MaxJobsPA"},
    {"MaxJobsPerUser", 9, user_jobs, "MaxJobsPU"},
    {"MaxJobsPU", 9, user_jobs},
    {"MaxNodesPerJob", 8, job_nodes, "MaxNodes"},
    {"MaxNodesPerUser", 10, user_nodes, "MaxNodesPU"},
    {"MaxSubmitJobs", 9, user_submitted, "MaxSubmit"},
    {"MaxSubmitJobsPerAccount", 11, NULL, "MaxSubmitPA"},
    {"MaxSubmitJobsPerUser", 11, user_submitted, "MaxSubmitPU"},
    {"MaxSubmitJobsPU", 11, user_submitted, "MaxSubmitPU"},
    {"MaxSubmitPA", 11},
    {"MaxSubmitPU", 11, user_submitted},
    {"MaxTRES", 13, job_tres},
    {"MaxTRESMinsPerJob", 13, NULL, "MaxTRESMins"},
    {"MaxTRESPA", 13},
    {"MaxTRESPerAccount", 13, NULL, "MaxTRESPA"},
    {"MaxTRESPerJob", 13, job_tres, "MaxTRES"},
    {"MaxTRESPerNode", 14},
    {"MaxTRESPerUser", 13, user_tres, "MaxTRESPU"},
    {"MaxTRESPU", 13, user_tres},
    {"MaxWallDurationPerJob", 11, job_walltime, "MaxWall"},
    {"MinTRESPerJob", 13, NULL, "MinTRES"},
    {"Name", 10, name},
    {"Organization", 20, organization, "Org"},
    {"Partition", 10},
    {"ParentName", 10, parent},
    {"Priority", 10, priority},
    {"Preempt", 10},
    {"PreemptExemptTime", 19},
    {"PreemptMode", 11},
    {"QOSLevel", 20, qos, "QOS"},
    {"RPC", 5},
    {"Shares", 9, shares, "Share"},
    {"User", 10, user},
    {"UsageFactor", 11},
    {"UsageThreshold", 10, NULL, "UsageThres"},
    {0},
};
