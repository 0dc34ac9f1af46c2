/* The folders that daemons run from, DIR/replica-ID and DIR/agent-NAME: credentials and settings.
 * Other users can enter them, to reach a socket, but cannot read a key. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/daemon/settings.h"
#include "proto/auth/authority.h"

#define REPLICA_PREFIX "replica-"
#define AGENT_PREFIX "agent-"

/* Leaves a folder that exists as it is. */
bool folder_make(const char *path, GError **error);

/* Both belong to the arena. */
const char *replica_folder(struct arena *arena, const char *directory, uint64_t id);
const char *agent_folder(struct arena *arena, const char *directory, const char *name);

/* For settings->members[member]. */
bool replica_folder_write(const struct authority *authority, const char *directory,
                          const struct replica_settings *settings, size_t member, GError **error);
bool agent_folder_write(const struct authority *authority, const char *directory,
                        const struct agent_settings *settings, const struct identity *identity,
                        GError **error);

/* The newest replica's, which list every replica that has been certified. */
struct replica_settings *replica_settings_newest(struct cli *cli, const char *directory,
                                                 GError **error);

/* The members' addresses, in a list that belongs to the arena and borrows them. */
GStrv member_addresses(struct arena *arena, const struct replica_settings *settings);

/* These fail with bad usage. An address without a port gets the default one. */
char *read_address(struct cli *cli, const char *typed, GError **error);
bool check_replica_count(size_t count, GError **error);
