/* The table of Maui's commands about the queue, and runjob. */
#include "cmd/lib/commands/maui/queue.h"

static bool run_runjob(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__RunJob job = WAKA__RUN_JOB__INIT;
    job.hosts =
        g_strdelimit(arena_printf(cli->arena, "%s", option_value(arguments, "n") ?: ""), ":", ',');
    job.partition = (char *)(option_value(arguments, "p") ?: "");
    if (!parse_job_id(arguments->operands[0], &job.id, error) ||
        !cli_ask_verb(cli, queue, run, &job, error))
        return false;
    cli_print(cli, "job '%s' started\n", arguments->operands[0]);
    return true;
}

static const struct option_spec showq_options[] = {
    {'r', NULL, NULL, "Only the active jobs, in more detail"},
    {'i', NULL, NULL, "Only the eligible jobs, with their priorities; * marks a reservation"},
    {'b', NULL, NULL, "Only the blocked jobs, with the reason"},
    {'c', NULL, NULL, "Only the jobs that have ended lately"},
    {'u', NULL, "USER", "Only this user's jobs"},
    {'p', NULL, "PARTITION", "Only the jobs that are in it, or have asked for no other"},
    {'R', NULL, "RESERVATION", "Only the jobs that are on its nodes, or name it"},
    {'w', NULL, "KEY=NAME", "Only the jobs of this user, group, acct, class or qos"},
    {0, "xml", NULL, "Print Moab's XML"},
    {'v'},
    {0},
};

static const struct option_spec showbf_options[] = {
    {'u', NULL, "USER", "For this user instead of you"},
    {'g', NULL, "GROUP", "For this group"},
    {'a', NULL, "ACCOUNT", "For this account"},
    {'c', NULL, "CLASS", "For this class"},
    {'q', NULL, "QOS", "For this QOS"},
    {'p', NULL, "PARTITION", "In this partition"},
    {'f', NULL, "FEATURE", "On nodes with this feature"},
    {'d', NULL, "DURATION", "Only what is free for at least this long"},
    {'n', NULL, "NODES", "Only openings on at least this many nodes"},
    {'r', NULL, "PROCS", "Only openings of at least this many processors"},
    {0},
};

static const struct option_spec verbose_options[] = {{'v'}, {0}};

static const struct option_spec checkjob_options[] = {
    {'A', NULL, NULL, "One line of KEY=VALUE; pairs, for scripts"},
    {'v'},
    {0},
};

static const struct option_spec runjob_options[] = {
    {'n', NULL, "HOSTS", "Only on these nodes"},
    {'p', NULL, "PARTITION", "Only in this partition"},
    {'f', NULL, NULL, "Accepted, and changes nothing: hard limits always hold"},
    {'x', NULL, NULL, "Likewise: reservations always hold"},
    {0},
};

#define BLOCKED_SUMMARY "Show why each blocked job is blocked"

const struct command maui_queue_commands[] = {
    {"showq", NULL, "Show the active, eligible and blocked jobs", NULL, "showq\nshowq -i -u ann",
     showq_options, COMMAND_JSON, run_showq},
    {"mdiag -b", NULL, BLOCKED_SUMMARY, NULL, "mdiag -b", NULL, COMMAND_JSON, run_blocked},
    {"diagnose -q", NULL, BLOCKED_SUMMARY, NULL, "diagnose -q", NULL, COMMAND_JSON, run_blocked},
    {"checkjob", "JOB", "Show a job, and why it waits", NULL, "checkjob 12", checkjob_options,
     COMMAND_JSON, run_checkjob},
    {"showstart", "JOB", "Show when a job should start and end", NULL, "showstart 12", NULL,
     COMMAND_JSON, run_showstart},
    {"showbf", NULL, "Show what a job could have at once, and for how long",
     "Hard limits on running jobs count; those on the size of one job, or on hosts, do not.",
     "showbf -d 2:00:00", showbf_options, COMMAND_JSON, run_showbf},
    {"checknode", "NODE", "Show a node, and the jobs and reservations on it", NULL, "checknode n1",
     verbose_options, COMMAND_JSON, run_checknode},
    {"runjob", "JOB", "Start a job now, ahead of the queue",
     "It passes over priority, priority reservations and soft limits. Other reservations and hard\n"
     "limits still hold, and nothing is preempted. Needs ADMIN2.",
     "runjob 12\nrunjob -n n3,n4 12", runjob_options, 0, run_runjob},
    {0},
};
