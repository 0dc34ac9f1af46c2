/* The table of `waka nodes` commands. */
#include "cmd/lib/commands/native/nodes/nodes.h"

static const struct option_spec offline_options[] = {
    {'m', "note", "TEXT", "Say why"},
    {0},
};

static const struct option_spec online_options[] = {
    {'m', "note", "TEXT", "Leave this note, instead of none"},
    {0},
};

const struct command node_commands[] = {
    {.name = "waka nodes",
     .operands = "[NODE...]",
     .summary = "List the nodes, and what is in use on each",
     .details = "A node is idle, busy (partly used), full, draining (offline, with jobs still "
                "running),\noffline or down.",
     .examples = "waka nodes\nwaka nodes 'n[1-4]' --json",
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
    {0},
};
