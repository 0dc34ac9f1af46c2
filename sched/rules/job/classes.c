/* The classes, as every user may know them. The configuration itself is for administrators. */
#include <string.h>

#include "sched/config/config.h"
#include "sched/rules/job/rules.h"
#include "sched/text/hostlist.h"

/* Lends a list that ends with NULL, or is NULL, to a repeated field. */
#define lend_names(message, field, list)                                                           \
    ((message)->field = (char **)(list),                                                           \
     (message)->n_##field = (list) ? g_strv_length((char **)(list)) : 0)

static int64_t hard_limit(struct limit limit)
{
    return limit.set ? limit.hard : 0;
}

static void describe_limits(Waka__ClassView *view, const struct config *config,
                            const struct credential_settings *class)
{
    view->walltime_max_s = hard_limit(class->job_walltime_s) ?: hard_limit(config->job_walltime_s);
    view->default_walltime_s = class->default_walltime_s;
    view->nodes_min = class->nodes_min;
    view->nodes_max = hard_limit(class->job_nodes);
    view->procs_per_node_max = hard_limit(class->procs_per_node);
    view->default_memory_mb = class->default_memory.size_mb;
    view->default_memory_is_per_proc = class->default_memory.is_per_proc;
    view->proc_memory_max_mb = class->proc_memory_max_mb;
}

static void describe_class(Waka__ClassView *view, const struct config *config, const char *name)
{
    const struct credential_settings *class = config_credential(config, CREDENTIAL_CLASS, name);
    view->name = (char *)name;
    view->is_default = g_str_equal(name, config->default_class);
    view->disabled = class->disabled;
    view->stopped = class->stopped;
    view->hosts = class->hosts ? (char *)hostlist_text(class->hosts) : "";
    lend_names(view, features, class->default_features);
    lend_names(view, partitions, class->partition_list.names);
    describe_limits(view, config, class);
    view->node_access = class->node_access ?: config->node_access;
    view->priority = class->priority;
    view->tier = class->tier;
    lend_names(view, groups, class->required_groups);
    lend_names(view, accounts, class->required_accounts);
    lend_names(view, qos, class->qos_list.names);
    lend_names(view, excluded_accounts, class->excluded_accounts);
    lend_names(view, excluded_qos, class->excluded_qos);
    view->default_qos = (char *)(class->default_qos ?: "");
    view->is_preemptible = class->flags & FLAG_PREEMPTEE;
}

bool jobs_list_classes(struct call *call, GError **error)
{
    static char *const preempt_policies[] = {
        [PREEMPT_REQUEUE] = "REQUEUE", [PREEMPT_SUSPEND] = "SUSPEND", [PREEMPT_CANCEL] = "CANCEL"};
    const struct config *config = call->model->config;
    Waka__ClassList *list = call_answer(call, job, classes);
    list->keep_completed_s = config->keep_completed_s;
    list->kill_delay_s = config->kill_delay_s;
    list->overrun_s = config->max_overrun_s;
    list->node_lost_s = config->node_lost_s;
    list->backfills = config->backfill.policy != BACKFILL_NONE;
    list->preempt_policy = preempt_policies[config->preempt_policy];
    list->paused = *call->model->cluster->paused_by != '\0';

    GHashTable *classes = config->credentials[CREDENTIAL_CLASS];
    g_autoptr(GList) names = g_hash_table_get_keys(classes);
    /* The built-in class is left out where the site has chosen another. */
    if (!g_hash_table_contains(classes, DEFAULT_CLASS) &&
        g_str_equal(config->default_class, DEFAULT_CLASS))
        names = g_list_prepend(names, DEFAULT_CLASS);
    names = g_list_sort(names, (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next)
        if (!g_str_equal(name->data, DEFAULT_NAME))
            describe_class(arena_add(call->arena, list, classes), config, name->data);
    return true;
}
