/* The table of `waka nodes` commands. */
#include "cmd/lib/commands/native/nodes/nodes.h"

static const struct option_spec list_options[] = {
    {0, "hardware", NULL, "Show sockets, cores, threads, memory nodes and GPUs"},
    {0},
};

static const struct option_spec offline_options[] = {
    {'m', "note", "TEXT", "Say why"},
    {0},
};

static const struct option_spec online_options[] = {
    {'m', "note", "TEXT", "Leave this note, instead of none"},
    {0},
};

static const struct option_spec reboot_options[] = {
    {0, "all", NULL, "Every node that is up"},
    {0, "at-once", "N", "How many may be draining or rebooting (a tenth of them)"},
    {0, "limit", "DURATION", "How long each may take to come back well, as [[HH:]MM:]SS (30:00)"},
    {0, "tolerate", "N", "How many may fail before it stops (0)"},
    {0, "cancel", NULL, "Leave out these nodes, or all that are not rebooting yet"},
    {0, "resume", NULL, "Go on after it has stopped"},
    {0},
};

const struct command node_commands[] = {
    {.name = "waka nodes",
     .operands = "[NODE...]",
     .summary = "List the nodes, and what is in use on each",
     .details = "A node is idle, busy (partly used), full, draining (offline, with jobs still "
                "running),\noffline, down, rebooting, powering-down, powered-down or powering-up.",
     .examples = "waka nodes\nwaka nodes 'n[1-4]' --json",
     .options = list_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_nodes},
    {.name = "waka nodes offline",
     .operands = "NODE...",
     .summary = "Start no more jobs on nodes",
     .details = "Their running jobs go on. This needs ADMIN2.",
     .examples = "waka nodes offline n3 --note 'bad DIMM'\nwaka nodes offline 'n[1-16]'",
     .options = offline_options,
     .run = run_nodes_offline},
    {.name = "waka nodes online",
     .operands = "NODE...",
     .summary = "Put nodes back in service, and clear their notes",
     .details = "This needs ADMIN2.",
     .examples = "waka nodes online n3",
     .options = online_options,
     .run = run_nodes_online},
    {.name = "waka nodes dead",
     .operands = "NODE...",
     .summary = "Say that nodes which are down run nothing, so that their jobs may go on",
     .details = "Make sure of it first: if a node is only cut off, a job may then run twice at "
                "once.\nThis needs ADMIN2.",
     .examples = "waka nodes dead 'n[1-40]'",
     .run = run_nodes_dead},
    {.name = "waka nodes reboot",
     .operands = "[NODE...]",
     .summary = "Drain and reboot nodes, a few at a time",
     .details =
         "It returns at once, and the cluster does the rest, with each node's REBOOTPROGRAM.\n"
         "Without nodes or options it shows how far that has come. This needs ADMIN2.",
     .examples = "waka nodes reboot 'n[1-2000]' --at-once 50\nwaka nodes reboot\n"
                 "waka nodes reboot --cancel",
     .options = reboot_options,
     .flags = COMMAND_JSON,
     .run = run_nodes_reboot},
    {.name = "waka nodes wake",
     .operands = "NODE...",
     .summary = "Power up nodes that power saving has switched off",
     .details = "It also tries again for those that did not come up. This needs ADMIN2.",
     .examples = "waka nodes wake 'n[1-40]'",
     .run = run_nodes_wake},
    {.name = "waka nodes remove",
     .operands = "NODE...",
     .summary = "Remove nodes that have no jobs, and revoke their certificates",
     .details = "A node needs a new certificate to come back. This needs ADMIN1.",
     .examples = "waka nodes remove 'n[1-16]'",
     .run = run_nodes_remove},
    {0},
};
