/* Asking how the replicas are, once or until something has come about. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "sched/model/members.h"

const Waka__ClusterStatus *status_ask(struct cli *cli, GError **error);

void status_print(struct cli *cli, const Waka__ClusterStatus *status);

/* Fails with what is still lacking. */
typedef bool status_condition(const Waka__ClusterStatus *status, void *data, GError **lack);

/* Returns the first status that has a leader and meets `condition`. Replicas may come and go
 * meanwhile. */
const Waka__ClusterStatus *status_await(struct cli *cli, status_condition *condition, void *data,
                                        int64_t wait_s, GError **error);
