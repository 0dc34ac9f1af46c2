/* The replicas and hosts that this agent must not believe. It keeps the list on disk, so that after
 * a restart it refuses them before it has reached the cluster. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "proto/auth/credentials.h"

void revocations_recall(const struct agent_settings *settings, struct credentials *credentials);

/* Ends the connections that the list rules out. */
void revocations_learn(const struct agent_settings *settings, struct credentials *credentials,
                       const Waka__Revocations *sent);
