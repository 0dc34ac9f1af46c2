/* Finds the replicas and hosts that have not yet reached a step in the replacement of the
 * certificate authority. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cluster.pb-c.h"

/* What every replica and host is to have. */
struct rotation_goal {
    uint64_t authority; /* The new one, which all must trust. */
    bool certificates;  /* Theirs must also be from it. */
};

/* Sentences, the first few of them about one replica or host each; empty if none is behind.
 * `status` must still have its `hosts` and `absent_nodes`. */
GPtrArray *rotation_lags(const Waka__ClusterStatus *status, struct rotation_goal goal);
