/* `waka config plan`. */

#include "cmd/lib/commands/admin/config/config.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

static const char *direction_of(const Waka__ConfigPlan__JobEffect *job)
{
    if (!job->after_s)
        return "never";
    return !job->before_s || job->after_s < job->before_s ? "earlier" : "later";
}

static void print_json(struct cli *cli, const Waka__ConfigPlan *plan)
{
    json_t *reservations = json_array(), *jobs = json_array();
    for (size_t i = 0; i < plan->n_reservations; i++) {
        const Waka__ConfigPlan__ReservationEffect *one = plan->reservations[i];
        json_array_append_new(reservations,
                              json_pack("{so so}", "id", json_text(one->reservation), "effects",
                                        json_texts(one->effects, one->n_effects)));
    }
    for (size_t i = 0; i < plan->n_jobs; i++) {
        const Waka__ConfigPlan__JobEffect *job = plan->jobs[i];
        json_array_append_new(jobs, json_pack("{sI so so ss so so}", "id", (json_int_t)job->id,
                                              "name", json_text(job->name), "user",
                                              json_text(job->user), "change", direction_of(job),
                                              "start_before", json_if_set(job->before_s),
                                              "start_after", json_if_set(job->after_s)));
    }
    cli_print_json(
        cli, json_pack("{sI sb so so so so so si si si si si}", "version", (json_int_t)plan->number,
                       "changed", !plan->in_force && !*plan->refusal, "refusal",
                       json_text_if_set(plan->refusal), "diff", json_text(plan->diff),
                       "reservations", reservations, "access_losses",
                       json_texts(plan->access_losses, plan->n_access_losses), "jobs", jobs,
                       "earlier", plan->earlier, "later", plan->later, "never", plan->never,
                       "unchanged", plan->unchanged, "unknown", plan->unknown));
}

static void add_start(struct cli *cli, struct table *table, int64_t start_s)
{
    g_autofree char *date = date_format_iso(start_s, cli->moment.zone);
    table_cell(table, "%s", !start_s ? "never" : start_s <= cli->moment.now_s ? "now" : date);
}

static void print_jobs(struct cli *cli, const Waka__ConfigPlan *plan)
{
    cli_print(cli, "Queued jobs: %u would start earlier, %u later and %u never; %u as before",
              plan->earlier, plan->later, plan->never, plan->unchanged);
    if (plan->unknown)
        cli_print(cli, "; %u beyond the forecast", plan->unknown);
    cli_print(cli, ".\n");
    if (!plan->n_jobs)
        return;
    struct table *table = table_new(cli, ">JOB ~NAME USER BEFORE AFTER CHANGE");
    for (size_t i = 0; i < plan->n_jobs; i++) {
        const Waka__ConfigPlan__JobEffect *job = plan->jobs[i];
        g_autofree char *shift = duration_format(ABS(job->after_s - job->before_s));
        table_cell(table, "%s", job_label(job->id).text);
        table_cell(table, "%s", job->name);
        table_cell(table, "%s", job->user);
        add_start(cli, table, job->before_s);
        add_start(cli, table, job->after_s);
        bool is_shift = job->before_s && job->after_s;
        table_cell(table, "%s%s%s", direction_of(job), is_shift ? " by " : "",
                   is_shift ? shift : "");
    }
    table_print(table);
}

static void print_text(struct cli *cli, const Waka__ConfigPlan *plan)
{
    const char *same = plan->in_force ? "The text is the one in force.\n" : "No line differs.\n";
    cli_print(cli, "%s\n", *plan->diff ? plan->diff : same);
    for (size_t i = 0; i < plan->n_reservations; i++)
        for (size_t j = 0; j < plan->reservations[i]->n_effects; j++)
            cli_print(cli, "Reservation %s %s\n", plan->reservations[i]->reservation,
                      plan->reservations[i]->effects[j]);
    cli_print(cli, "%s\n", plan->n_reservations ? "" : "No reservation would change.\n");
    for (size_t i = 0; i < plan->n_access_losses; i++)
        cli_print(cli, "Access: %s\n%s", plan->access_losses[i],
                  i + 1 == plan->n_access_losses ? "\n" : "");
    print_jobs(cli, plan);
    if (*plan->refusal)
        cli_print(cli, "\n`waka config apply` would answer: %s\n", plan->refusal);
}

bool config_plan(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct site_files files;
    if (!site_files_read(cli, arguments->operands[0], &files, error) ||
        !config_is_sound(files.config, error))
        return false;
    Waka__ConfigRequest request = WAKA__CONFIG_REQUEST__INIT;
    oneof_set(&request, plan, &files.request);
    if (!read_conditions(cli, arguments, &request, error))
        return false;
    const Waka__Reply *reply = cli_ask(cli, config, &request, error);
    if (!reply)
        return false;
    (cli->json ? print_json : print_text)(cli, reply->config->plan);
    cli->exit_status = *reply->config->plan->refusal != '\0';
    return true;
}
