/* The table of commands about the past. */
#include "cmd/lib/commands/native/history/history.h"

#include "cmd/lib/commands/native/jobs/job_filter.h"

/* clang-format off */
#define SPAN_OPTIONS                                                                               \
    {'S', "since", "TIME", "From this time, such as 2026-03-01, 08:00 or -2:00:00 (ago)"},         \
    {'E', "until", "TIME", "Up to this time"}
#define CREDENTIAL_OPTIONS                                                                         \
    {'u', "user", "USER", "Only this user's"},                                                     \
    {'g', "group", "GROUP", "Only this group's"},                                                  \
    {'A', "account", "ACCOUNT", "Only this account's, and those of the accounts below it"}
#define CSV_OPTION {0, "csv", NULL, "Print comma-separated values, for a spreadsheet"}
#define EVENT_OPTIONS                                                                              \
    {'k', "kind", "KIND", "Only this kind, such as node.lost, or node for all about nodes"},       \
    {0, "subject", "NAME", "Only about this job number, node or reservation"}
/* clang-format on */

static const struct option_spec history_options[] = {
    SPAN_OPTIONS, CREDENTIAL_OPTIONS, JOB_FILTER_OPTIONS, CSV_OPTION, {0},
};

static const struct option_spec usage_options[] = {
    {0, "by", "LIST", "Any of user (the default), group, account, class, qos, node, gpu and month"},
    {0, "tree", NULL, "By account, each with all that is below it"},
    {0, "month", "MONTH", "What ran in one month: 2026-03, this or last"},
    SPAN_OPTIONS,
    CREDENTIAL_OPTIONS,
    JOB_FILTER_OPTIONS,
    CSV_OPTION,
    {0},
};

static const struct option_spec events_options[] = {
    {'f', "follow", NULL, "Show events as they happen; with --json, an object a line"},
    {0, "after", "POSITION", "Resume after the event at this position"},
    SPAN_OPTIONS,
    EVENT_OPTIONS,
    {0},
};

static const struct option_spec audit_options[] = {SPAN_OPTIONS, EVENT_OPTIONS, {0}};

const struct command history_commands[] = {
    {.name = "waka history",
     .operands = "[JOB...]",
     .summary = "List the jobs that have ended, long after they left the queue",
     .details = "A job that was requeued has a line for each run. Unless jobs are named, the list "
                "is of\nthe last seven days.",
     .examples = "waka history --user ann --since 2026-03-01\nwaka history 4711 --json\n"
                 "waka history --node n17 --outcome failed,node_lost",
     .options = history_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_history},
    {.name = "waka report",
     .operands = "JOB",
     .summary = "Compare what an ended job asked for with what it used",
     .details =
         "It ends with the request that would have fitted. An array is shown by the most that "
         "any\nof its members used.",
     .examples = "waka report 4711\nwaka report 4711[3] --json",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_report},
    {.name = "waka usage",
     .summary = "Add up what was used and charged, by user, account, node, month and more",
     .details = "A run counts, whole, in the period in which it ended: by default the last 30 "
                "days. But with\n"
                "--month or --by month, runs are split where a month ends, those under way count "
                "too, and\nthe default is the last twelve months.",
     .examples = "waka usage\nwaka usage --tree --month last --csv\nwaka usage --by month,gpu "
                 "--account chem\n"
                 "waka usage --by account,user --since 2026-03-01 --until 2026-04-01",
     .options = usage_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_usage},
    {.name = "waka events",
     .summary = "Show what has happened in the last hour, or follow it as it happens",
     .details =
         "A follower rides out the loss of replicas, and neither misses nor repeats an event.",
     .examples = "waka events --subject 4711\nwaka events --follow --kind node\n"
                 "waka events --follow --json --after 512.0",
     .options = events_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_events},
    {.name = "waka audit",
     .summary = "Show what administrators have done, and when",
     .details = "This needs ADMIN3.",
     .examples = "waka audit --since -7:00:00:00\nwaka audit --kind config",
     .options = audit_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_audit},
    {0},
};
