/* Runs a command on the real host: gives `struct cli` its files, terminal, clock and connection
 * to the cluster. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "proto/client.h"

typedef struct waka_client *client_maker(const struct waka_client_options *options, GError **error);

/* Returns the exit status. */
int host_io_run(const struct command *const *commands, char *const *argv,
                client_maker *make_client);
