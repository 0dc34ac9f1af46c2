/* The commands that show limits, priorities and fairshare. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* As cli_ask(), given one verb's message. */
#define ask_policy(cli, verb, message, error)                                                      \
    ({                                                                                             \
        Waka__PolicyRequest question = WAKA__POLICY_REQUEST__INIT;                                 \
        oneof_set(&question, verb, message);                                                       \
        cli_ask(cli, policy, &question, error);                                                    \
    })

bool show_quota(struct cli *cli, const struct arguments *arguments, GError **error);
bool show_qquota(struct cli *cli, const struct arguments *arguments, GError **error);
bool show_priorities(struct cli *cli, const struct arguments *arguments, GError **error);
bool diagnose_priorities(struct cli *cli, const struct arguments *arguments, GError **error);
bool show_fairshare(struct cli *cli, const struct arguments *arguments, GError **error);
