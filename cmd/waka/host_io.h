/* The command line given the real world: files, a terminal, a clock and a cluster. */
#pragma once

#include "proto/client.h"

typedef struct waka_client *client_maker(const struct waka_client_options *options, GError **error);

/* Returns the exit status. */
int world_run(char *const *argv, client_maker *make_client);
