/* `sdiag`: those of Slurm's figures that Waka counts too. */
#include <inttypes.h>

#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "sched/model/outcome.h"

#define RULE "*******************************************************\n"

const struct option_spec sdiag_options[] = {
    {'a', "all", NULL, "show the figures, as it does anyway"},
    {'i', "sort-by-id", .harmless_because = "requests are not counted"},
    {'t', "sort-by-time", .harmless_because = "requests are not counted"},
    {'T', "sort-by-time2", .harmless_because = "requests are not counted"},
    {'r', "reset", .lacking = "way to reset its counts"},
    {0},
};

static const char *date_text(struct cli *cli, GTimeZone *zone, int64_t time_s)
{
    struct slurm_calendar calendar = {{time_s, zone}, "%a %b %d %H:%M:%S %Y"};
    return arena_printf(cli->arena, "%s (%" PRId64 ")",
                        slurm_date(cli->arena, &calendar, time_s, ""), time_s);
}

static uint64_t ended_with(const Waka__JobCounts *counts, Waka__Outcome outcome)
{
    return outcome < counts->n_ended ? counts->ended[outcome] : 0;
}

/* To Slurm, a job has failed only if its node has. */
static void print_counts(struct cli *cli, const Waka__JobCounts *counts)
{
    uint64_t cancelled = ended_with(counts, OUTCOME(CANCELLED));
    uint64_t lost = ended_with(counts, OUTCOME(NODE_LOST)), all = 0;
    for (Waka__Outcome outcome = OUTCOME(SUCCEEDED); outcome < OUTCOME_COUNT; outcome++)
        all += ended_with(counts, outcome);
    cli_print(cli, "Jobs submitted: %" PRIu64 "\nJobs started:   %" PRIu64 "\n", counts->submitted,
              counts->started);
    cli_print(cli, "Jobs completed: %" PRIu64 "\n", all - cancelled - lost);
    cli_print(cli, "Jobs canceled:  %" PRIu64 "\nJobs failed:    %" PRIu64 "\n", cancelled, lost);
}

static void print_states(struct cli *cli, const Waka__JobSummary *summary)
{
    uint64_t pending = 0, running = 0;
    for (size_t i = 0; i < summary->n_classes; i++) {
        const Waka__ClassSummary *class = summary->classes[i];
        pending += class->queued + class->held + class->waiting;
        running += class->running + class->exiting;
    }
    cli_print(cli, "Jobs pending:   %" PRIu64 "\nJobs running:   %" PRIu64 "\n", pending, running);
}

static const Waka__Replica *leader_of(const Waka__ClusterStatus *status)
{
    for (size_t i = 0; i < status->n_replicas; i++)
        if (status->replicas[i]->id == status->leader && status->replicas[i]->job_counts)
            return status->replicas[i];
    return NULL;
}

bool run_sdiag(struct cli *cli, const struct arguments *arguments, GError **error)
{
    GTimeZone *zone = slurm_calendar(cli).moment.zone;
    const Waka__Reply *jobs = cli_ask_verb(cli, job, summary, NOTHING, error);
    const Waka__Reply *replicas = jobs ? cli_ask_verb(cli, cluster, status, NOTHING, error) : NULL;
    if (!replicas)
        return false;
    const Waka__Replica *leader = leader_of(replicas->cluster->status);
    if (!leader)
        return fail(error, UNAVAILABLE, "the leader has not said what it has counted; try again");
    const char *now = date_text(cli, zone, jobs->now_s);
    cli_print(cli, RULE "sdiag output at %s\nData since      %s\n" RULE "\n", now,
              date_text(cli, zone, leader->started_ms / 1000));
    print_counts(cli, leader->job_counts);
    cli_print(cli, "\nJob states ts:  %s\n", now);
    print_states(cli, jobs->job->summary);
    return true;
}
