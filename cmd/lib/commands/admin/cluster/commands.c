#include "cmd/lib/commands/admin/cluster/commands.h"

#include "cmd/lib/commands/admin/trust/issuing.h"

static const struct option_spec init_options[] = {
    {0, "replicas", "LIST", "1, 3 or 5 of HOST or HOST:PORT (port " DEFAULT_PORT ")"},
    {0, "name", "NAME", "what follows the dot in a job's id (waka)"},
    {0, "nodes", "HOSTS", "compute nodes, such as n[1-64],gpu1"},
    {0, "vouch", NULL, "let users who have no job on these nodes run commands there too"},
    {0, "logins", "HOSTS", "hosts where users submit jobs, and none run"},
    {0},
};

static const struct option_spec certify_options[] = {
    {0, "replica", "HOST[:PORT]", "a replica to add, or to replace another with"},
    {0, "nodes", "HOSTS", "compute nodes, such as n[1-64],gpu1"},
    {0, "vouch", NULL, "let users who have no job on these nodes run commands there too"},
    {0, "logins", "HOSTS", "hosts where users submit jobs, and none run"},
    ISSUING_OPTIONS,
    {0},
};

static const struct option_spec invite_options[] = {
    {0, "nodes", "HOSTS", "compute nodes, such as n[1-2000],gpu1"},
    {0, "vouch", NULL, "let users who have no job on these nodes run commands there too"},
    {0, "logins", "HOSTS", "hosts where users submit jobs, and none run"},
    {0, "valid", "DURATION", "how long the token lasts, as [[[DD:]HH:]MM:]SS (one day)"},
    {0},
};

static const struct option_spec join_options[] = {
    {0, "name", "NAME", "this host's name in the cluster (its host name, whole or short)"},
    {0, "login", NULL, "it is a login host, with the folder /var/lib/waka/login"},
    {0, "folder", "DIR", "where its files go (/var/lib/waka/agent)"},
    {0},
};

static const struct option_spec token_options[] = {
    {0, "valid", "DURATION", "how long it lasts, as [[[DD:]HH:]MM:]SS (one day)"},
    {0, "groups", "LIST", "the user's groups, the main one first (those on this host)"},
    ISSUING_OPTIONS,
    {0},
};

static const struct option_spec local_up_options[] = {
    {0, "replicas", "N", "1, 3 or 5 (3)"},
    {0, "nodes", "N", "nodes, named n1, n2 and so on (4)"},
    {0, "procs", "N", "processors that each node claims to have (8)"},
    {0, "config", "FILE", "a configuration to apply"},
    {0, "force", NULL, "apply it as `waka config apply --force` does"},
    {0},
};

static const struct option_spec wait_options[] = {
    {0, "wait", "DURATION", "how long to wait for it, as [[HH:]MM:]SS (2:00)"},
    {0},
};

static const struct option_spec upgrade_options[] = {
    {0, "restart-with", "COMMAND", "a shell command; {host} and {id} stand for the replica's"},
    {0, "wait", "DURATION", "how long each may take to catch up, as [[HH:]MM:]SS (2:00)"},
    {0},
};

const struct command cluster_commands[] = {
    {.name = "waka cluster status",
     .summary = "Show the replicas, and which of them leads",
     .details = "Any live replica answers, with or without a quorum. In JSON, \"leader\" is null\n"
                "while there is none. LAG is the number of entries behind the leader.",
     .examples = "waka cluster status\nwaka cluster status --json",
     .flags = COMMAND_JSON,
     .run = run_cluster_status},
    {.name = "waka cluster add",
     .operands = "HOST[:PORT]",
     .summary = "Add a replica, which votes once it has caught up",
     .details = "First make its folder with `waka certify --replica`, and start wakad from it.",
     .examples = "waka cluster add head4\nwaka cluster add '[2001:db8::4]:15100' --wait 30:00",
     .options = wait_options,
     .run = run_cluster_add},
    {.name = "waka cluster remove",
     .operands = "ID",
     .summary = "Remove a replica, live or dead, for good",
     .details = "It is refused if the others would have no quorum. A leader hands over first.",
     .examples = "waka cluster remove 2",
     .options = wait_options,
     .run = run_cluster_remove},
    {.name = "waka cluster transfer",
     .operands = "[ID]",
     .summary = "Hand the lead to another replica",
     .examples = "waka cluster transfer\nwaka cluster transfer 3",
     .run = run_cluster_transfer},
    {.name = "waka cluster upgrade",
     .summary = "Restart the replicas one at a time, with no downtime",
     .details =
         "Followers go first, and each must catch up before the next. It stops at the first\n"
         "problem. Until `waka cluster finalize`, the same command can take you back.",
     .examples = "waka cluster upgrade --restart-with 'ssh {host} systemctl restart wakad'",
     .options = upgrade_options,
     .flags = COMMAND_ON_HOST,
     .run = run_cluster_upgrade},
    {.name = "waka cluster finalize",
     .summary = "Turn on the newest format, once every replica has been upgraded",
     .details = "Stored data is migrated while the cluster runs. After that, a version that does\n"
                "not know the format refuses to start.",
     .examples = "waka cluster finalize",
     .options = wait_options,
     .run = run_cluster_finalize},
    {.name = "waka init",
     .operands = "DIR",
     .summary = "Create a cluster's authority, and a folder for each of its hosts",
     .details = "DIR keeps the authority's key, which can make any certificate or token. It\n"
                "belongs with the operator: no host of the cluster needs it.",
     .examples = "waka init hpc --replicas head1,head2,head3 --nodes 'n[1-64]' --logins login1",
     .options = init_options,
     .flags = COMMAND_ON_HOST,
     .run = run_init},
    {.name = "waka certify",
     .operands = "DIR",
     .summary = "Make folders for more nodes, login hosts or replicas",
     .details = "DIR is the one that `waka init` made. A node joins when its agent first starts.",
     .examples = "waka certify hpc --nodes 'n[65-96]' --vouch\nwaka certify hpc --logins login2\n"
                 "waka certify hpc --replica head4",
     .options = certify_options,
     .flags = COMMAND_ON_HOST,
     .run = run_certify},
    {.name = "waka invite",
     .operands = "DIR",
     .summary = "Make a token with which new nodes and login hosts fetch their folders",
     .details = "DIR is the one that `waka init` made, and the cluster must be running. The token\n"
                "works once for each host, with `waka join`. A host that has a folder in DIR gets\n"
                "a new key and certificate.",
     .examples = "waka invite hpc --nodes 'n[1-2000]' >join.token",
     .options = invite_options,
     .flags = COMMAND_JSON | COMMAND_ON_HOST,
     .run = run_invite},
    {.name = "waka join",
     .operands = "[TOKEN-FILE]",
     .summary = "Fetch this host's folder, with a token from `waka invite`",
     .details = "Without a file it reads standard input. In a folder that is in use it replaces\n"
                "the key and the certificates, and keeps agent.conf.",
     .examples = "waka join join.token && systemctl start waka-agent\n"
                 "ssh n7 waka join <join.token",
     .options = join_options,
     .flags = COMMAND_ON_HOST,
     .run = run_join},
    {.name = "waka token",
     .operands = "DIR [USER]",
     .summary = "Make a token, with which a program elsewhere acts as a user",
     .details = "DIR is the one that `waka init` or `waka local up` made. The bearer sets\n"
                "WAKA_TOKEN, WAKA_CA to a copy of DIR/ca.pem, and WAKA_SERVER to the replicas.",
     .examples = "export WAKA_TOKEN=$(waka token hpc)\n"
                 "waka token hpc portal --groups web --valid 30:00:00:00",
     .options = token_options,
     .flags = COMMAND_JSON | COMMAND_ON_HOST,
     .run = run_token},
    {.name = "waka local up",
     .operands = "DIR",
     .summary = "Start a real cluster on this machine, or restart what has stopped",
     .details = "It needs no root, listens on loopback only, and makes you ADMIN1. It prints the\n"
                "settings for your shell, and keeps them in DIR/env. Each process has a folder\n"
                "in DIR, with its `log` and its `pid`.",
     .examples = "eval \"$(waka local up /tmp/demo)\"\n"
                 "eval \"$(waka local up /tmp/big --replicas 5 --nodes 16 --config maui.cfg)\"",
     .options = local_up_options,
     .flags = COMMAND_ON_HOST,
     .run = run_local_up},
    {.name = "waka local down",
     .operands = "DIR",
     .summary = "Stop a local cluster and its jobs, and keep its data",
     .examples = "waka local down /tmp/demo",
     .flags = COMMAND_ON_HOST,
     .run = run_local_down},
    {0},
};
