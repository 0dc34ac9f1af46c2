#include "sched/rules/config/lint.h"

#include "sched/config/table.h"
#include "sched/rules/config/linter.h"

/* These keep the checks to a fraction of a second. */
#define MATCHES_MAX 2000000
#define COMPARISONS_MAX 200000

/* What the whole configuration offers */

static void gather_credential(void *name, void *value, void *data)
{
    struct linter *linter = data;
    const struct credential_settings *credential = value;
    for (const char *const *qos = credential->qos_list.names; qos && *qos; qos++)
        g_hash_table_add(linter->granted_qos, (char *)*qos);
    if (credential->default_qos)
        g_hash_table_add(linter->granted_qos, (char *)credential->default_qos);
    linter->flags |= credential->flags;
}

static void gather_partition(void *name, void *node, void *partitions)
{
    g_hash_table_add(partitions, (char *)((const struct node_settings *)node)->partition);
}

static bool has_owner_preemption(const struct config *config)
{
    for (unsigned i = 0; i < config->standing->len; i++)
        if (((const struct standing_reservation *)config->standing->pdata[i])->owner)
            return true;
    return false;
}

/* Credentials */

static void lint_partition(struct linter *linter, const struct setting *setting,
                           const char *partition)
{
    if (!g_str_equal(partition, "ALL") && !g_hash_table_contains(linter->partitions, partition))
        lint_warn(linter, setting, "no NODECFG line puts a node in partition %s", partition);
}

static void lint_partition_list(struct linter *linter, const struct setting *setting,
                                const struct access_list *list)
{
    const struct config *config = linter->config;
    guint listed = 0;
    for (const char *const *name = list->names; name && *name; name++, listed++)
        lint_partition(linter, setting, *name);
    if (list == &config->system.partition_list && listed == 0)
        remark(linter->config, setting->line, REMARK_NOTE,
               "only jobs with a PLIST or PDEF on one of their credentials can run");
    if (list->mode == ACCESS_ADDS && !config->system.partition_list.names &&
        listed < g_hash_table_size(linter->partitions) && !g_strv_contains(list->names, "ALL"))
        lint_warn(linter, setting,
                  "PLIST restricts nothing, since it adds to SYSCFG's list, which is every "
                  "partition: end it with & or set SYSCFG PLIST");
}

static void lint_weight(struct linter *linter, const struct setting *setting,
                        enum priority_component component, enum priority_factor factor)
{
    const struct priority_settings *priority = &linter->config->priority;
    const char *prefix = component == COMPONENT_FAIRSHARE ? "FS" : "";
    if (!priority->factors[factor].weight)
        lint_warn(linter, setting, "%s has no effect on priority while %s%.*sWEIGHT is 0",
                  setting->attribute, prefix, (int)(strlen(setting->key) - strlen("CFG")),
                  setting->key);
    else if (!priority->components[component].weight && component == COMPONENT_CREDENTIAL)
        lint_warn(linter, setting, "PRIORITY has no effect while CREDWEIGHT is 0");
}

static void lint_target(struct linter *linter, const struct setting *setting,
                        enum credential_kind kind, struct fairshare_target target)
{
    if (target.kind != TARGET_NONE && linter->config->fairshare.policy == FAIRSHARE_OFF)
        lint_warn(linter, setting, "FSTARGET has no effect without FSPOLICY");
    else if (target.kind != TARGET_NONE && target.kind < TARGET_CAP_ABSOLUTE)
        lint_weight(linter, setting, COMPONENT_FAIRSHARE, FACTOR_FS_USER + kind);
}

static void lint_flags(struct linter *linter, const struct setting *setting, unsigned flags)
{
    const unsigned yielding = FLAG_PREEMPTEE | FLAG_PREEMPT_OVER_SOFT_LIMIT;
    if (flags & FLAG_PREEMPTOR && !(linter->flags & yielding))
        lint_warn(linter, setting, "PREEMPTOR has no effect, since nothing is a PREEMPTEE");
    if (flags & yielding && !(linter->flags & FLAG_PREEMPTOR) &&
        !has_owner_preemption(linter->config))
        lint_warn(
            linter, setting,
            "no job will be preempted, since there is no PREEMPTOR and no reservation's OWNER");
}

static void lint_route(struct linter *linter, const struct setting *setting,
                       const char *const *route)
{
    for (const char *const *name = route; name && *name; name++)
        if (!config_has_class(linter->config, *name))
            lint_warn(linter, setting,
                      "no job can be routed to class %s, which has no CLASSCFG line", *name);
}

static void lint_gres_limit(struct linter *linter, const struct setting *setting)
{
    const char *bracket = strchr(setting->attribute, '[') + 1;
    g_autofree char *name = g_strndup(bracket, strcspn(bracket, "]"));
    lint_gres_name(linter, setting, name);
}

static void lint_credential(struct linter *linter, const struct setting *setting,
                            enum credential_kind kind, const struct credential_settings *own)
{
    const char *attribute = setting->attribute;
    /* A QOS's PRIORITY also orders the victims of preemption. */
    bool orders_victims = kind == CREDENTIAL_QOS && linter->flags & FLAG_PREEMPTEE;
    if (g_str_equal(attribute, "PRIORITY") && own->priority && !orders_victims)
        lint_weight(linter, setting, COMPONENT_CREDENTIAL, FACTOR_USER + kind);
    else if (g_str_equal(attribute, "FSTARGET"))
        lint_target(linter, setting, kind, own->fairshare);
    else if (g_str_has_suffix(attribute, "FLAGS"))
        lint_flags(linter, setting, own->flags);
    else if (g_str_equal(attribute, "PLIST") && own->partition_list.names)
        lint_partition_list(linter, setting, &own->partition_list);
    else if (g_str_equal(attribute, "QDEF") && kind != CREDENTIAL_USER &&
             config_credential(linter->config, CREDENTIAL_USER, DEFAULT_NAME)->default_qos)
        lint_warn(
            linter, setting,
            "jobs get this QOS only by asking, since the QDEF of USERCFG[DEFAULT] comes first; "
            "on SYSCFG that one would come last");
    else if (g_str_equal(attribute, "ROUTE"))
        lint_route(linter, setting, own->route);
    else if (g_str_equal(attribute, "PDEF"))
        lint_partition(linter, setting, own->default_partition);
    else if (g_str_equal(attribute, "HOSTLIST"))
        lint_hosts(linter, setting, own->hosts);
    else if (g_str_equal(attribute, "DEFAULT.FEATURES"))
        lint_features(linter, setting, own->default_features);
    else if (g_str_equal(attribute, "DEFAULT.WCLIMIT") && own->job_walltime_s.set &&
             own->default_walltime_s > own->job_walltime_s.hard)
        lint_warn(linter, setting, "DEFAULT.WCLIMIT is above MAX.WCLIMIT");
    else if (g_str_equal(attribute, "DEFAULT.PMEM") && own->proc_memory_max_mb &&
             own->default_memory.size_mb > own->proc_memory_max_mb)
        lint_warn(linter, setting, "DEFAULT.PMEM is above MAX.PMEM, so jobs get the latter");
    else if (g_str_equal(attribute, "DEFAULT.PROCPERGPU") && own->gpu_procs_max &&
             own->default_gpu_procs > own->gpu_procs_max)
        lint_warn(linter, setting,
                  "DEFAULT.PROCPERGPU is above MAX.PROCPERGPU, so jobs get the latter");
    else if (names_include("RSVMAXPROC RSVMAXDURATION", attribute) && !own->allowance.count)
        lint_warn(linter, setting, "%s allows nothing without RSVMAXCOUNT", attribute);
    else if (names_include("MAX*", attribute) && strchr(setting->value, ',') &&
             linter->config->backfill.policy == BACKFILL_NONE)
        lint_warn(linter, setting, "only backfill goes beyond a soft limit, and it is off");
}

/* Flat keys */

static bool has_fairshare_factor(const struct priority_settings *priority)
{
    for (int kind = 0; kind < CREDENTIAL_KINDS; kind++)
        if (priority->factors[FACTOR_FS_USER + kind].weight)
            return true;
    return false;
}

static void lint_fairshare(struct linter *linter)
{
    struct config *config = linter->config;
    const struct setting *policy = record_find(config, "FSPOLICY", "", "");
    if (!policy || config->fairshare.policy == FAIRSHARE_OFF)
        return;
    if (!config->priority.components[COMPONENT_FAIRSHARE].weight &&
        has_fairshare_factor(&config->priority))
        lint_warn(linter, policy, "fairshare has no effect on priority while FSWEIGHT is 0%s",
                  record_find(config, "FSWEIGHT", "", "") ? "" : ", its default; Maui's was 1");
    if (!record_find(config, "FSINTERVAL", "", "") || !record_find(config, "FSDEPTH", "", ""))
        remark(config, policy->line, REMARK_MAUI,
               "FSINTERVAL and FSDEPTH default to 24 hours and 7, but in Maui to 12 hours and 8");
}

/* A file with plumbing in it came from Maui. */
static void note_changed_defaults(struct config *config)
{
    bool has_plumbing = false;
    for (size_t i = 0; i < config->record->n_lines; i++)
        has_plumbing |= config->record->lines[i]->verdict == VERDICT(IGNORED);
    if (has_plumbing && config->warns_of_maui && !record_find(config, "JOBMAXOVERRUN", "", ""))
        arena_append(config->arena, config->record, notes,
                     "JOBMAXOVERRUN is not set, so jobs end at their walltime; Maui gave them ten "
                     "minutes more");
}

static void lint_bucket(struct linter *linter, const struct setting *setting)
{
    g_auto(GStrv) names = g_strsplit_set(setting->value, ", :", -1);
    const struct bucket *buckets = linter->config->booking.buckets;
    for (char **qos = names; *qos; qos++) {
        if (!**qos || names_include("ALL", *qos))
            continue;
        lint_qos(linter, setting, *qos);
        int first = config_bucket_of(linter->config, *qos);
        if (first >= 0 && !buckets[first].qos_names)
            lint_warn(
                linter, setting,
                "this bucket is never reached, since an earlier one with no RESERVATIONQOSLIST "
                "takes every QOS");
    }
}

static void lint_setting(struct linter *linter, const struct setting *setting)
{
    struct config *config = linter->config;
    for (int kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        if (!g_str_equal(setting->key, blocks[kind].key))
            continue;
        lint_credential(linter, setting, kind, config_credential(config, kind, setting->index));
        lint_account_setting(linter, kind, setting);
        if (strstr(setting->attribute, "GRES["))
            lint_gres_limit(linter, setting);
    }
    if (g_str_equal(setting->key, "SYSCFG"))
        lint_credential(linter, setting, CREDENTIAL_USER, &config->system);
    else if (g_str_equal(setting->key, "QOSCFG"))
        lint_qos(linter, setting, setting->index);
    else if (g_str_equal(setting->key, "CLASSCFG") && g_str_equal(setting->index, "default"))
        remark(config, setting->line, REMARK_NOTE,
               "this is a class called default; what other classes fall back on is DEFAULT");
    else if (g_str_equal(setting->key, "DEFAULTCLASS") &&
             !config_has_class(config, config->default_class))
        remark(config, setting->line, REMARK_SUSPECT,
               "class %s has no CLASSCFG line, so every job that names no class would be refused",
               config->default_class);
    else if (g_str_equal(setting->key, "GRESWEIGHT"))
        lint_gres_name(linter, setting, setting->index);
    else if (g_str_equal(setting->key, "RESERVATIONQOSLIST"))
        lint_bucket(linter, setting);
    else if (g_str_equal(setting->key, "SRCFG") && g_str_equal(setting->attribute, "PARTITION"))
        lint_partition(linter, setting,
                       names_include(DEFAULT_NAME " ALL", setting->value) ? "ALL" : setting->value);
    else if (g_str_equal(setting->key, "NODECFG") &&
             names_include("PRIORITY*", setting->attribute) &&
             config->node_allocation != ALLOCATE_PRIORITY)
        lint_warn(linter, setting, "%s has no effect unless NODEALLOCATIONPOLICY is PRIORITY",
                  setting->attribute);
}

void config_lint(struct config *config, const GPtrArray *nodes)
{
    g_autoptr(GHashTable) granted_qos = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) partitions = g_hash_table_new(g_str_hash, g_str_equal);
    struct linter linter = {
        config,     nodes && nodes->len ? nodes : NULL, granted_qos,
        partitions, .matches_left = MATCHES_MAX,        .comparisons_left = COMPARISONS_MAX};
    for (int kind = 0; kind < CREDENTIAL_KINDS; kind++)
        g_hash_table_foreach(config->credentials[kind], gather_credential, &linter);
    gather_credential(NULL, &config->system, &linter);
    g_hash_table_foreach(config->nodes, gather_partition, partitions);

    for (size_t i = 0; i < config->record->n_settings; i++)
        lint_setting(&linter, config->record->settings[i]);
    for (unsigned i = 0; i < config->standing->len; i++)
        lint_standing(&linter, config->standing->pdata[i]);
    for (unsigned i = 0; i < config->submit_rules->len; i++)
        lint_submit_rule(&linter, config->submit_rules->pdata[i]);
    lint_fairshare(&linter);
    lint_node_names(&linter);
    note_changed_defaults(config);
    if (linter.matches_left < 0)
        arena_append(config->arena, config->record, notes,
                     "there are too many host lists to try each on every node; some were not");
    if (linter.comparisons_left < 0)
        arena_append(config->arena, config->record, notes,
                     "there are too many host lists to compare each with Maui's reading of it; "
                     "the later ones were not");
}
