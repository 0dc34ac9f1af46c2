#include "cmd/lib/commands/slurm/queue/step_fields.h"

#include "cmd/lib/commands/native/tasks/step.h"

struct step_facts {
    const char *id, *name, *partition, *user, *hosts;
    int64_t order, number, start_s, elapsed_s, tasks, cpus;
};

#define AT(form, member) SLURM_##form, offsetof(struct step_facts, member)

const struct slurm_field slurm_step_fields[] = {
    {'i', "StepID", "STEPID", AT(TEXT, id), .order = offsetof(struct step_facts, order)},
    {'j', "StepName", "NAME", AT(TEXT, name)},
    {'l', "TimeLimit", "TIME_LIMIT", .fixed = "UNLIMITED"},
    {'u', "UserName", "USER", AT(TEXT, user)},
    {'A', "NumTasks", "TASKS", AT(NUMBER, tasks)},
    {'M', "TimeUsed", "TIME", AT(DURATION, elapsed_s)},
    {'N', "Nodes", "NODELIST", AT(TEXT, hosts)},
    {'P', "Partition", "PARTITION", AT(TEXT, partition)},
    {'S', "StartTime", "START_TIME", AT(DATE, start_s)},
    {0, "JobID", "JOBID", AT(NUMBER, number)},
    {0, "Name", "NAME", AT(TEXT, name)},
    {0, "NumCPUs", "CPUS", AT(NUMBER, cpus)},
    {0, "StepState", "STATE", .fixed = "RUNNING"},
    {0},
};

struct step_filler {
    struct slurm_table *table;
    const GArray *ids;
    int64_t count;
};

static bool is_chosen(const struct step_filler *filler, const Waka__JobOverview *job,
                      const char *step)
{
    for (unsigned i = 0; filler->ids && i < filler->ids->len; i++) {
        struct slurm_id id = g_array_index(filler->ids, struct slurm_id, i);
        if ((id.job == job->id || id.job == job_number(job->id) || id.job == job->plain_id) &&
            (!id.step || g_str_equal(id.step, step)))
            return true;
    }
    return !filler->ids;
}

static void add_step(struct cli *cli, struct step_filler *filler, const Waka__JobOverview *job,
                     const char *step, struct step_facts facts)
{
    facts.id = arena_printf(cli->arena, "%s.%s", slurm_job_id(cli->arena, job->id), step);
    facts.order = filler->count++;
    facts.number = (int64_t)(job->plain_id ?: job_number(job->id));
    facts.partition = job->queue;
    facts.user = job->user;
    facts.elapsed_s = cli->moment.now_s - facts.start_s;
    if (is_chosen(filler, job, step))
        slurm_table_add(filler->table, &facts);
}

/* A job may end before its node is asked, and then it has no steps. */
static void add_job(struct cli *outer, const struct queue_row *row, void *filler)
{
    cli_scoped(cli, outer);
    const Waka__JobOverview *job = row->overview;
    const Waka__StepSurvey *survey =
        g_str_equal(job->user, cli->user) ? steps_survey(cli, job->id, NULL) : NULL;
    for (size_t i = 0; survey && i < survey->n_steps; i++) {
        const Waka__StepRecord *step = survey->steps[i];
        add_step(cli, filler, job, arena_printf(cli->arena, "%u", step->number),
                 (struct step_facts){.name = step->name,
                                     .hosts = step->nodes,
                                     .start_s = step->started_s,
                                     .tasks = step->tasks,
                                     .cpus = step->procs});
    }
    const Waka__Launch *launch = row->job->spec->launch;
    if (job->n_hosts && !(launch && launch->interactive))
        add_step(cli, filler, job, "batch",
                 (struct step_facts){.name = "batch",
                                     .hosts = job->hosts[0],
                                     .start_s = row->job->status->started_s,
                                     .tasks = 1});
}

bool step_fields_fill(struct cli *cli, struct slurm_table *table, struct job_query query,
                      size_t *known, GError **error)
{
    struct step_filler filler = {table, query.ids};
    query.states = 1U << SLURM_RUNNING | 1U << SLURM_SUSPENDED;
    query.with_records = true;
    query.with_history = false;
    return job_rows_visit(cli, &query, add_job, &filler, known, error);
}
