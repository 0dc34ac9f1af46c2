/* A replica: the state, replication, connections and leader, joined on one event loop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Serves from the settings and credentials in `directory` until SIGTERM or SIGINT. After a failure
 * the process must exit. */
bool server_run(const char *directory, GError **error);
