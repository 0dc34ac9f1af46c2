/* Slurm's multifactor priority, and the decay of fairshare.
 *
 * Slurm weighs factors that run from 0 to 1, and Waka weighs minutes, ranks and counts. So each of
 * Slurm's weights is divided by the range of its factor here, and all are scaled alike, so as to
 * be whole numbers. A weight of 1000 for an age of up to 10,080 minutes, and one of 10000 for a
 * rank of up to 100, become 100 and 100800. */
#include <inttypes.h>
#include <math.h>

#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "sched/config/table.h"
#include "sched/policy/priority.h"
#include "sched/text/units.h"

enum {
    HOUR_S = 3600,
    WEEK_S = 7 * 24 * HOUR_S,
    POINTS_FOR_A_MINUTE = 100,
    RANK_MAX = 100,
    WINDOWS_IN_HALF_LIFE = 4,
    HALF_LIVES_KEPT = 6,
};

struct weighing {
    const struct slurm_files *site;
    struct import_writer *writer;
    double scale;
};

static double weight_of(const struct slurm_files *site, const char *key)
{
    return (double)slurm_number_of(&site->cluster, key, 0);
}

/* The weight of one unit of a factor that is at most `range`. */
static int64_t scaled(const struct weighing *weighing, const char *key, double range)
{
    struct foreign_attribute *given = attribute_take(&weighing->site->cluster, key);
    double weight = weight_of(weighing->site, key);
    int64_t each = range > 0 ? llround(weight * weighing->scale / range) : 0;
    if (given && slurm_number_of(&weighing->site->cluster, key, -1) < 0)
        import_lose(weighing->writer, given, "Waka cannot take that value");
    else if (weight && range > 0 && !each)
        import_lose(weighing->writer, given, "beside the other weights it rounds to 0");
    return each;
}

/* A credential's factor is its priority over the highest of its kind. */
struct ranked_kind {
    const char *weight_key, *waka_weight, *block, *attribute;
    int64_t usual;
};

static void write_ranked(const struct weighing *weighing, struct ranked_kind kind,
                         const struct foreign_objects *objects)
{
    int64_t highest = 0;
    for_each_object (object, objects)
        highest = MAX(highest, slurm_number_of(object, kind.attribute, kind.usual));
    int64_t points = scaled(weighing, kind.weight_key, highest > 0);
    if (points)
        import_write(weighing->writer, "%s 1\n", kind.waka_weight);
    for_each_object (object, objects) {
        double part =
            (double)slurm_number_of(object, kind.attribute, kind.usual) / (double)MAX(highest, 1);
        if (points && part > 0)
            import_write(weighing->writer, "%s[%s] PRIORITY=%lld\n", kind.block, object->name,
                         llround((double)points * part));
    }
}

static void write_size(const struct weighing *weighing)
{
    const struct slurm_files *site = weighing->site;
    double procs = 0;
    for_each_object (node, &site->nodes)
        procs += (double)slurm_node_procs(node) *
                 g_strv_length(slurm_hosts_parse(site->cli->arena, node->name, NULL));
    int64_t weight = scaled(weighing, "PriorityWeightJobSize", procs);
    bool favours_small = attribute_is_true(attribute_take(&site->cluster, "PriorityFavorSmall"));
    if (weight)
        import_write(weighing->writer, "%sPROCWEIGHT %" PRId64 "\n",
                     favours_small ? "ENABLENEGJOBPRIORITY TRUE\n" : "",
                     favours_small ? -weight : weight);
}

static void write_decay(const struct slurm_files *site, struct import_writer *writer)
{
    struct foreign_attribute *given = attribute_take(&site->cluster, "PriorityDecayHalfLife");
    int64_t half_life_s = slurm_time_of(&site->cluster, "PriorityDecayHalfLife", WEEK_S);
    if (half_life_s == 0 || half_life_s >= DURATION_INFINITE_S) {
        import_write(writer, "FSDEPTH 366\n");
        import_lose(writer, given, "use does not decay, and is forgotten after a year");
        return;
    }
    int64_t interval_s = MAX(1, half_life_s / WINDOWS_IN_HALF_LIFE / HOUR_S) * HOUR_S;
    g_autofree char *interval = duration_format_hours(interval_s);
    char decay[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(decay, sizeof decay, "%.4f",
                    pow(0.5, (double)interval_s / (double)half_life_s));
    import_write(writer, "FSINTERVAL %s\nFSDEPTH %" PRId64 "\nFSDECAY %s\n", interval,
                 MAX(1, HALF_LIVES_KEPT * half_life_s / interval_s), decay);
}

static void write_fairshare(const struct weighing *weighing)
{
    const struct slurm_files *site = weighing->site;
    int64_t weight = scaled(weighing, "PriorityWeightFairshare", RANK_MAX);
    if (site->root.name)
        import_write(weighing->writer, "FSTREEWEIGHT %" PRId64 "\n", weight);
    else if (weight)
        import_lose(weighing->writer, attribute_of(&site->cluster, "PriorityWeightFairshare"),
                    "give --accounts, or there is no fairshare");
    if (site->root.name)
        write_decay(site, weighing->writer);
}

static void write_weights(const struct slurm_files *site, struct import_writer *writer)
{
    double minutes = MAX(1, (double)slurm_time_of(&site->cluster, "PriorityMaxAge", WEEK_S) / 60);
    double sum = 1, age = weight_of(site, "PriorityWeightAge");
    for (size_t i = 0; i < site->cluster.n_attributes; i++)
        if (names_include("PriorityWeight*", site->cluster.attributes[i]->name))
            sum += weight_of(site, site->cluster.attributes[i]->name);
    struct weighing weighing = {site, writer, PRIORITY_MAX / sum};
    if (age)
        weighing.scale = MIN(weighing.scale, POINTS_FOR_A_MINUTE * minutes / age);

    import_write(writer, "\n# Priority\nQUEUETIMEWEIGHT %" PRId64 "\nQUEUETIMECAP %.0f\n",
                 scaled(&weighing, "PriorityWeightAge", minutes), minutes);
    write_fairshare(&weighing);
    write_size(&weighing);
    write_ranked(&weighing,
                 (struct ranked_kind){"PriorityWeightPartition", "CLASSWEIGHT", "CLASSCFG",
                                      "PriorityJobFactor Priority", 1},
                 &site->partitions);
    write_ranked(&weighing,
                 (struct ranked_kind){"PriorityWeightQOS", "QOSWEIGHT", "QOSCFG", "Priority"},
                 &site->qos);
}

/* Otherwise jobs go in the order of submission. It is the default of later versions, so weights
 * with no PriorityType are taken as meant. */
static bool is_multifactor(const struct slurm_files *site)
{
    const char *usual =
        attribute_of(&site->cluster, "PriorityWeight*") ? "priority/multifactor" : "";
    return names_include("priority/multifactor",
                         attribute_text(&site->cluster, "PriorityType", usual));
}

void slurm_write_priority(const struct slurm_files *site, struct import_writer *writer)
{
    static const struct import_mapping verdicts[] = {
        {"PriorityMaxAge PriorityDecayHalfLife PriorityFavorSmall", .usual = "*"},
        {"PriorityUsageResetPeriod", .usual = "NONE", .why = "use decays, and is never reset"},
        {"FairShareDampeningFactor", .usual = "1", .why = "accounts are ranked level by level"},
        {"PriorityFlags", .usual = "FAIR_TREE", .why = "the weights are those of Slurm without it"},
        {"PriorityWeightTRES", .why = "set PROCWEIGHT, MEMWEIGHT and GPUWEIGHT by hand"},
        {"PriorityWeightAssoc", .usual = "0",
         .why = "give accounts or users a PRIORITY, and set ACCOUNTWEIGHT or USERWEIGHT"},
        {0},
    };
    writer->subject = "cluster";
    if (is_multifactor(site))
        write_weights(site, writer);
    else if (site->root.name)
        import_write(writer, "\n# Jobs go in the order of submission.\nFSWEIGHT 0\n");
    for (size_t i = 0; !is_multifactor(site) && i < site->cluster.n_attributes; i++)
        site->cluster.attributes[i]->is_taken |=
            names_include("Priority*", site->cluster.attributes[i]->name);
    import_map(writer, &site->cluster, verdicts);
    for_each_object (partition, &site->partitions) {
        attribute_take(partition, "Priority");
        attribute_take(partition, "PriorityJobFactor");
    }
    for_each_object (qos, &site->qos)
        attribute_take(qos, "Priority");
}
