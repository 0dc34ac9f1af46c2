/* The nodes and login hosts that a command's --nodes and --logins name. */
#pragma once

#include "cmd/lib/commands/admin/cluster/folders.h"

/* Fails with bad usage. `option` is for the message. */
bool hosts_check_name(const char *option, const char *name, GError **error);

/* Of struct identity, each with a name of its own. */
GArray *hosts_read(const struct arguments *arguments, GError **error);

/* With the settings that a new host begins with. */
bool hosts_write_folder(struct cli *cli, const struct authority *authority, const char *directory,
                        const struct replica_settings *cluster, const struct identity *host,
                        GError **error);
