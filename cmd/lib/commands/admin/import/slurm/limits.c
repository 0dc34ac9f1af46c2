#include "cmd/lib/commands/admin/import/slurm/limits.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"
#include "sched/text/units.h"

struct slurm_limits slurm_limits_begin(struct import_writer *writer, const char *user)
{
    GTree *amounts = g_tree_new((GCompareFunc)strcmp);
    return (struct slurm_limits){
        writer, user, .amounts = arena_keep(writer->arena, amounts, (GDestroyNotify)g_tree_unref)};
}

static bool read_amount(const char *name, const char *text, uint64_t *amount)
{
    if (strstr(name, "WCLIMIT"))
        return slurm_duration_parse(text, (int64_t *)amount, NULL);
    if (names_include("MAXMEM MAX.MEM", name))
        return slurm_size_parse(text, amount, NULL);
    return g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, amount, NULL);
}

/* To most of Waka's limits 0 is none at all, so such a limit refuses every job instead. */
static void add(struct slurm_limits *limits, struct foreign_attribute *from, const char *name,
                const char *scope, const char *text)
{
    uint64_t amount;
    if (names_include(SLURM_NO_LIMIT, text))
        return;
    if (!read_amount(name, text, &amount)) {
        import_lose(limits->writer, from, "Waka cannot take that value");
        return;
    }
    if (!amount && !names_include("MAXSUBMITJOBS MAXGPU MAXGRES* MAX.GPU MAX.GRES*", name)) {
        import_lose(limits->writer, from, "its jobs are refused, and do not wait");
        name = "MAXSUBMITJOBS";
    }
    char *key = arena_printf(limits->writer->arena, "%s%s", name, scope);
    void *before;
    if (limits->replaced && g_tree_lookup_extended(limits->replaced, key, NULL, &before) &&
        amount > GPOINTER_TO_SIZE(before))
        import_lose(limits->writer, from,
                    "in Slurm it lifts a lower limit of an account, user or QOS; here both bind");
    if (!g_tree_lookup_extended(limits->amounts, key, NULL, &before) ||
        amount < GPOINTER_TO_SIZE(before))
        g_tree_insert(limits->amounts, key, GSIZE_TO_POINTER(amount));
}

static void add_one(struct slurm_limits *limits, struct foreign_attribute *from, const char *name,
                    const char *scope)
{
    if (from)
        add(limits, from, name, scope, from->value);
}

/* What follows `MAX` or `MAX.`; NULL if there is no such limit. */
static const char *resource_of(struct arena *arena, const char *tres)
{
    static const char *const plain[][2] = {
        {"cpu", "PROC"}, {"node", "NODE"}, {"mem", "MEM"}, {"gres/gpu", "GPU"}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (names_include(plain[i][0], tres))
            return plain[i][1];
    const char *name = names_include("gres/* license/*", tres)
                           ? slurm_as_gres(arena, strchr(tres, '/') + 1)
                           : NULL;
    return name ? arena_printf(arena, "GRES[%s]", name) : NULL;
}

static void add_tres(struct slurm_limits *limits, struct foreign_attribute *from,
                     const char *prefix, const char *scope)
{
    struct arena *arena = limits->writer->arena;
    for (char **each = import_split(arena, from ? from->value : ""); *each; each++) {
        char *amount = arena_printf(arena, "%s", *each);
        const char *resource = resource_of(arena, strsep(&amount, "="));
        const char *name = arena_printf(arena, "%s%s", prefix, resource ?: "");
        if (!resource || !amount)
            import_lose(limits->writer, from,
                        "only processors, nodes, memory, GRES and licences are limited");
        else if (g_str_equal(name, "MAX.MEM") && !limits->is_of_class)
            import_lose(limits->writer, from, "only a class can limit one job's memory");
        else
            add(limits, from, name, scope, amount);
    }
}

void slurm_limits_add_totals(struct slurm_limits *limits, const struct foreign_object *object)
{
    const char *all =
        limits->user ? arena_printf(limits->writer->arena, "[USER:%s]", limits->user) : "";
    const char *each = limits->user ? all : "[USER]";
    add_tres(limits, attribute_take(object, "GrpTRES"), "MAX", all);
    add_one(limits, attribute_take(object, "GrpJobs"), "MAXJOB", all);
    add_one(limits, attribute_take(object, "GrpSubmit GrpSubmitJobs"), "MAXSUBMITJOBS", all);
    add_tres(limits, attribute_take(object, "MaxTRESPU MaxTRESPerUser"), "MAX", each);
    add_one(limits, attribute_take(object, "MaxJobs MaxJobsPU MaxJobsPerUser"), "MAXJOB", each);
    add_one(limits,
            attribute_take(object, "MaxSubmit MaxSubmitJobs MaxSubmitPU MaxSubmitJobsPerUser"),
            "MAXSUBMITJOBS", each);
}

void slurm_limits_add_per_job(struct slurm_limits *limits, const struct foreign_object *object)
{
    add_tres(limits, attribute_take(object, "MaxTRES MaxTRESPerJob"), "MAX.", "");
    add_one(limits, attribute_take(object, "MaxWall MaxWallDurationPerJob MaxTime"), "MAX.WCLIMIT",
            "");
    add_one(limits, attribute_take(object, "MaxNodes"), "MAX.NODE", "");
}

void slurm_limits_note(struct slurm_limits *limits, const struct foreign_object *object,
                       const char *names)
{
    struct arena *arena = limits->writer->arena;
    struct foreign_object copy = {0};
    for (size_t i = 0; i < object->n_attributes; i++)
        if (names_include(names, object->attributes[i]->name))
            arena_append(arena, &copy, attributes, arena_copy(arena, object->attributes[i]));
    if (!copy.n_attributes)
        return;
    g_autoptr(GHashTable) reported = g_hash_table_new(g_str_hash, g_str_equal);
    struct import_writer unread = {arena, .subject = "", .reported = reported};
    struct slurm_limits quiet = {&unread, .amounts = limits->amounts};
    slurm_limits_add_totals(&quiet, &copy);
    slurm_limits_add_per_job(&quiet, &copy);
}

void slurm_limits_write(const struct slurm_limits *limits)
{
    for (GTreeNode *each = g_tree_node_first(limits->amounts); each;
         each = g_tree_node_next(each)) {
        const char *name = g_tree_node_key(each);
        uint64_t amount = GPOINTER_TO_SIZE(g_tree_node_value(each));
        g_autofree char *text =
            names_include("MAX.WCLIMIT", name)       ? duration_format_hours((int64_t)amount)
            : names_include("MAXMEM* MAX.MEM", name) ? size_format(amount)
                                                     : g_strdup_printf("%" PRIu64, amount);
        import_write(limits->writer, " %s=%s", name, text);
    }
}
