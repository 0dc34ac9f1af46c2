#include "cmd/lib/commands/admin/recovery/commands.h"

static const struct option_spec verify_options[] = {
    {0, "wait", "SECONDS", "how long to wait for the slowest replica (60)"},
    {0},
};

static const struct option_spec backup_options[] = {
    {0, "check", NULL, "only check that FILE is a whole backup; needs no cluster"},
    {0, "without-history", NULL, "leave out history, events, the audit trail and accounting"},
    {0},
};

static const struct option_spec restore_options[] = {
    {0, "gap", "N", "how many job ids to skip (1000000)"},
    {0},
};

static const struct option_spec recover_options[] = {
    {0, "confirm", "NAME", "the cluster's name; without it, nothing is changed"},
    {0, "gap", "N", "how many job ids to skip (1000000)"},
    {0},
};

static const struct option_spec release_options[] = {
    {0, "force", NULL, "give up the nodes that have not been heard from, as lost"},
    {0},
};

const struct command recovery_commands[] = {
    {.name = "waka cluster verify",
     .summary = "Check that all replicas hold the same state",
     .details = "Each hashes its state at the same place in the log, while it goes on serving.\n"
                "One that differs from the majority stops. The exit status is 0 only if every\n"
                "replica was compared and all agree. It needs ADMIN2.",
     .examples = "waka cluster verify",
     .options = verify_options,
     .flags = COMMAND_JSON,
     .run = run_verify},
    {.name = "waka backup",
     .operands = "FILE",
     .summary = "Copy the state and history of a running cluster into a file",
     .details = "It holds all that was acknowledged before the command began, scripts and\n"
                "environments included, so keep it private. It needs ADMIN1. With --stale it is\n"
                "one replica's own copy, which needs no quorum.",
     .examples = "waka backup /srv/backups/waka-$(date +%F)\nwaka backup --check hpc.backup",
     .options = backup_options,
     .flags = COMMAND_JSON | COMMAND_STALE | COMMAND_ON_HOST,
     .run = run_backup},
    {.name = "waka restore",
     .operands = "FILE FOLDER...",
     .summary = "Put a backup into the folders of a new cluster's replicas",
     .details = "Name every replica's folder, before any has been started, and then copy each to\n"
                "its host. The cluster adopts the jobs that agents are running, and starts no\n"
                "other until `waka recovery release`.",
     .examples = "waka restore hpc.backup hpc/replica-*",
     .options = restore_options,
     .flags = COMMAND_ON_HOST,
     .run = run_restore},
    {.name = "waka recover",
     .operands = "FOLDER",
     .summary = "Make one surviving replica a cluster of its own",
     .details = "This is for when a majority is gone for good, and may lose the last changes. Run\n"
                "it on the survivor's host, with wakad stopped. It refuses while another replica\n"
                "answers. What follows is as after `waka restore`.",
     .examples = "waka recover /var/lib/waka/replica --confirm waka",
     .options = recover_options,
     .flags = COMMAND_ON_HOST,
     .run = run_recover},
    {.name = "waka recovery status",
     .summary = "Show what a restored cluster has learnt from its nodes",
     .examples = "waka recovery status",
     .flags = COMMAND_JSON,
     .run = run_recovery_status},
    {.name = "waka recovery release",
     .summary = "Let jobs start again after a restore or a recovery",
     .details = "First cancel the waiting jobs that have already run: the records cannot know\n"
                "them. It refuses until every node has been heard from, and needs ADMIN1.",
     .examples = "waka recovery release",
     .options = release_options,
     .run = run_recovery_release},
    {0},
};
