#include "cmd/lib/commands/admin/trust/commands.h"

#include "cmd/lib/commands/admin/trust/issuing.h"

static const struct option_spec renew_options[] = {
    {0, "days", "N", "how long the new certificates last (3650)"},
    ISSUING_OPTIONS,
    {0},
};

static const struct option_spec begin_options[] = {
    {0, "offline", NULL, "do not ask the cluster whether its upgrade has been finalized"},
    {0},
};

#define LEAVE_BEHIND_HELP "go on although some replica or host may lack the last step's files"

static const struct option_spec reissue_options[] = {
    ISSUING_OPTIONS,
    {0, "force", NULL, LEAVE_BEHIND_HELP},
    {0},
};

static const struct option_spec finish_options[] = {
    {0, "force", NULL, LEAVE_BEHIND_HELP},
    {0},
};

static const struct option_spec revoke_options[] = {
    {0, "hosts", "HOSTS", "every certificate so far of these nodes or login hosts"},
    {0, "replica", "ID", "every certificate so far of this replica"},
    {0, "token", "TOKEN", "one token, or the id that `waka token --json` gave for it"},
    {0, "user", "USER", "every token so far of this user"},
    {0, "force", NULL, "revoke a replica even if the others would have no quorum"},
    {0},
};

const struct command trust_commands[] = {
    {.name = "waka renew",
     .operands = "DIR [FOLDER...]",
     .summary = "Give hosts new keys and certificates",
     .details = "DIR is the one that `waka init` made; all of its folders are renewed unless some\n"
                "are named. Copy key.pem and cert.pem to each host. Its daemon takes them up\n"
                "within two seconds, without a restart. It asks the cluster about revocations,\n"
                "which a new certificate must name in order to count.",
     .examples = "waka renew hpc\nwaka renew hpc hpc/agent-n7 --days 365",
     .options = renew_options,
     .flags = COMMAND_ON_HOST,
     .run = run_renew},
    {.name = "waka revoke",
     .summary = "Take back the certificates of hosts, or tokens",
     .details = "Every replica closes the connections that use them, and refuses new ones. A node\n"
                "is also set offline. This cannot be undone, but what is issued later is good.\n"
                "It needs ADMIN1. Removing a replica revokes its certificates by itself.",
     .examples =
         "waka revoke --hosts 'n[7-8]'\nwaka revoke --token \"$LEAKED\"\nwaka revoke --user portal",
     .options = revoke_options,
     .run = run_revoke},
    {.name = "waka revocations",
     .summary = "List the certificates and tokens that have been taken back",
     .examples = "waka revocations",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_revocations},
    {.name = "waka rotate begin",
     .operands = "DIR",
     .summary = "Make a new authority, to be trusted beside the old one",
     .details =
         "This is the first of three steps that replace the authority while the cluster runs.\n"
         "Every daemon must have been upgraded from Waka 0.1.0.",
     .examples = "waka rotate begin hpc",
     .options = begin_options,
     .flags = COMMAND_ON_HOST,
     .run = run_rotate_begin},
    {.name = "waka rotate reissue",
     .operands = "DIR",
     .summary = "Have the new authority renew every certificate, and sign from now on",
     .details = "This is the second step. It destroys DIR's copy of the old key.",
     .examples = "waka rotate reissue hpc",
     .options = reissue_options,
     .flags = COMMAND_ON_HOST,
     .run = run_rotate_reissue},
    {.name = "waka rotate finish",
     .operands = "DIR",
     .summary = "Stop trusting the old authority",
     .details = "This is the last step. The old certificates and tokens become useless.",
     .examples = "waka rotate finish hpc",
     .options = finish_options,
     .flags = COMMAND_ON_HOST,
     .run = run_rotate_finish},
    {0},
};
