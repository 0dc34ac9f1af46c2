/* The replicas that an agent tries: those that the cluster last named, which it keeps in a file for
 * its next start, and those of its settings, which may be the only names that work from here. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "waka.pb-c.h"

/* Both return a list to free. A file that cannot be used costs only what was learned. */
GStrv replicas_recall(const struct agent_settings *settings);

/* The list begins with `current`, the address that the agent is connected to. */
GStrv replicas_learn(const struct agent_settings *settings, const char *current,
                     const Waka__Addresses *addresses);
