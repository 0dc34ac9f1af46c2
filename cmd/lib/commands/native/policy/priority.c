/* `waka priority`. */
#include <inttypes.h>

#include "cmd/lib/commands/native/policy/policy.h"

static json_t *component_json(const Waka__PriorityComponent *component)
{
    json_t *factors = json_array();
    for (size_t i = 0; i < component->n_factors; i++) {
        const Waka__PriorityFactor *factor = component->factors[i];
        json_array_append_new(factors,
                              json_pack("{ss sI sf}", "name", factor->name, "weight",
                                        (json_int_t)factor->weight, "value", factor->value));
    }
    return json_pack("{ss sI sf so}", "name", component->name, "weight",
                     (json_int_t)component->weight, "points", component->points, "factors",
                     factors);
}

static json_t *job_json(const Waka__JobPriority *job)
{
    json_t *components = json_array_of(job->components, job->n_components, component_json);
    return json_pack("{sI ss sI so sI so}", "id", (json_int_t)job->id, "user", job->user,
                     "priority", (json_int_t)job->priority, "system_priority",
                     json_if_set(job->system_priority), "offset", (json_int_t)job->offset,
                     "components", components);
}

/* `CRED 100 (QOS 100 x 1), SERVICE 12 (QUEUETIME 12 x 1)` */
static char *describe_sum(const Waka__JobPriority *job)
{
    if (job->system_priority)
        return g_strdup_printf("setspri %" PRId64, job->system_priority);

    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < job->n_components; i++) {
        const Waka__PriorityComponent *component = job->components[i];
        g_string_append_printf(text, "%s%s %.1f (", i ? ", " : "", component->name,
                               component->points);
        for (size_t j = 0; j < component->n_factors; j++)
            g_string_append_printf(text, "%s%s %.1f x %" PRId64, j ? ", " : "",
                                   component->factors[j]->name, component->factors[j]->value,
                                   component->factors[j]->weight);
        g_string_append_c(text, ')');
    }
    if (job->offset)
        g_string_append_printf(text, ", setspri %+" PRId64, job->offset);
    return g_string_free(text, false);
}

static void print_table(struct cli *cli, const Waka__Priorities *priorities)
{
    struct table *table = table_new(cli, "JOB USER >PRIORITY PARTS");
    for (size_t i = 0; i < priorities->n_jobs; i++) {
        const Waka__JobPriority *job = priorities->jobs[i];
        g_autofree char *sum = describe_sum(job);
        table_cell(table, "%s", cli_job_id(cli, job->id));
        table_cell(table, "%s", job->user);
        table_cell(table, "%" PRId64, job->priority);
        table_cell(table, "%s", sum);
    }
    table_print(table);
}

bool priorities_show(struct cli *cli, const char *job,
                     void (*print)(struct cli *, const Waka__Priorities *), GError **error)
{
    Waka__AskPriorities query = WAKA__ASK_PRIORITIES__INIT;
    if (job && !parse_job_id(job, &query.id, error))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, policy, priorities, &query, error);
    if (!reply)
        return false;

    const Waka__Priorities *priorities = reply->policy->priorities;
    if (cli->json)
        cli_print_json(cli, json_array_of(priorities->jobs, priorities->n_jobs, job_json));
    else if (priorities->n_jobs == 0)
        cli_print(cli, "No job is waiting.\n");
    else
        print(cli, priorities);
    if (priorities->left_out)
        cli_warn(cli,
                 "%" PRIu64 " jobs of lower priority are left out; `waka priority JOB` shows one",
                 priorities->left_out);
    return true;
}

bool show_priorities(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return priorities_show(cli, arguments->operands[0], print_table, error);
}
