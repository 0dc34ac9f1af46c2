/* Slurm says who may preempt whom. In Waka a PREEMPTOR may preempt any PREEMPTEE that it outranks.
 */
#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "sched/config/table.h"
#include "sched/text/units.h"

struct preemption_import {
    const struct slurm_files *site;
    struct import_writer *writer;
    const char *policy; /* NULL until there is a victim. */
    int64_t grace_s;
};

/* NULL if its jobs are not preempted. */
static const char *policy_of(const struct slurm_files *site, const struct foreign_object *object)
{
    static const char *const policies[] = {"REQUEUE", "SUSPEND", "CANCEL"};
    const struct foreign_attribute *mode = attribute_of(object, "PreemptMode");
    if (!mode || names_include("cluster", mode->value))
        mode = attribute_of(&site->cluster, "PreemptMode");
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++)
        if (slurm_list_has(mode, policies[i]))
            return policies[i];
    return NULL;
}

static void write_flags(struct preemption_import *preemption, const char *block,
                        const struct foreign_object *object, bool preempts, bool is_victim)
{
    struct import_writer *writer = preemption->writer;
    if (preempts || is_victim)
        import_write(writer, "%s[%s] QFLAGS=%s%s%s\n", block, object->name,
                     preempts ? "PREEMPTOR" : "", preempts && is_victim ? "," : "",
                     is_victim ? "PREEMPTEE" : "");
    if (!is_victim)
        return;
    const char *policy = policy_of(preemption->site, object);
    writer->subject = object->name;
    if (preemption->policy && preemption->policy != policy)
        import_lose(writer, &(struct foreign_attribute){"PreemptMode", policy, object->place},
                    "PREEMPTPOLICY is one setting for all jobs");
    preemption->policy = preemption->policy ?: policy;
    /* A partition's is in seconds, and a QOS's is a time. */
    int64_t grace_s = slurm_number_of(object, "GraceTime", slurm_time_of(object, "GraceTime", 0));
    preemption->grace_s = MAX(preemption->grace_s, grace_s);
}

static int64_t tier_of(const struct foreign_object *partition)
{
    return slurm_number_of(partition, "PriorityTier", slurm_number_of(partition, "Priority", 1));
}

static void by_partition(struct preemption_import *preemption)
{
    const struct slurm_files *site = preemption->site;
    int64_t highest = 0, lowest_victim = INT64_MAX;
    for_each_object (partition, &site->partitions) {
        highest = MAX(highest, tier_of(partition));
        if (policy_of(site, partition))
            lowest_victim = MIN(lowest_victim, tier_of(partition));
    }
    for_each_object (partition, &site->partitions) {
        bool preempts = tier_of(partition) > lowest_victim;
        bool is_victim = policy_of(site, partition) && tier_of(partition) < highest;
        write_flags(preemption, "CLASSCFG", partition, preempts, is_victim);
        if (preempts && is_victim)
            import_lose(preemption->writer,
                        attribute_of(partition, "PriorityTier")
                            ?: attribute_of(partition, "Priority"),
                        "a job of the same tier with a higher priority may preempt its jobs too");
    }
}

static void by_qos(struct preemption_import *preemption)
{
    const struct slurm_files *site = preemption->site;
    struct import_writer *writer = preemption->writer;
    g_autoptr(GHashTable) victims = g_hash_table_new(g_str_hash, g_str_equal);
    for_each_object (qos, &site->qos)
        for (char **name = import_split(writer->arena, attribute_text(qos, "Preempt", "")); *name;
             name++)
            g_hash_table_add(victims, *name);
    for_each_object (qos, &site->qos) {
        struct foreign_attribute *list = attribute_of(qos, "Preempt");
        write_flags(preemption, "QOSCFG", qos, list,
                    g_hash_table_contains(victims, qos->name) && policy_of(site, qos));
        writer->subject = arena_printf(writer->arena, "QOS %s", qos->name);
        if (list)
            import_lose(writer, list, "its jobs may preempt any PREEMPTEE whose priority is lower");
    }
}

static void take_all(const struct foreign_objects *objects)
{
    for_each_object (object, objects) {
        attribute_take(object, "PreemptMode");
        attribute_take(object, "GraceTime");
        attribute_take(object, "Preempt");
    }
}

void slurm_write_preemption(const struct slurm_files *site, struct import_writer *writer)
{
    struct preemption_import preemption = {site, writer};
    struct foreign_attribute *type = attribute_take(&site->cluster, "PreemptType");
    if (slurm_list_has(type, "preempt/partition_prio"))
        by_partition(&preemption);
    else if (slurm_list_has(type, "preempt/qos"))
        by_qos(&preemption);
    take_all(&site->partitions);
    take_all(&site->qos);

    writer->subject = "cluster";
    struct foreign_attribute *mode = attribute_take(&site->cluster, "PreemptMode");
    if (slurm_list_has(mode, "GANG"))
        import_lose(writer, mode, "jobs do not take turns on a processor");
    if (slurm_list_has(type, "preempt/qos") && !site->qos.n_items)
        import_lose(writer, type, "give --qos, or nothing is preempted");
    if (preemption.policy)
        import_write(writer, "PREEMPTPOLICY %s\n", preemption.policy);
    g_autofree char *grace = duration_format_hours(preemption.grace_s);
    if (preemption.grace_s)
        import_write(writer, "PREEMPTGRACETIME %s\n", grace);
}
