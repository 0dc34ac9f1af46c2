/* What the commands that change the replicas share. */
#pragma once

#include "cmd/lib/commands/admin/cluster/status.h"

/* The leader's decision, or NULL: `step_ask(cli, remove, &step, error)`. */
#define step_ask(cli, verb, message, error)                                                        \
    ({                                                                                             \
        const Waka__Reply *decided = cli_ask_verb(cli, cluster, verb, message, error);             \
        decided ? decided->cluster->step : NULL;                                                   \
    })

/* The option --wait. */
bool read_wait(const struct arguments *arguments, int64_t *wait_s, GError **error);

bool await_leader(struct cli *cli, uint64_t id, GError **error);
