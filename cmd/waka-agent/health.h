/* Runs the site's health check, at the start and then at intervals. The node is sick if the
 * check prints a line that begins with ERROR, fails, or takes over a minute. */
#pragma once

#include <uv.h>

#include "cmd/lib/daemon/settings.h"

struct health;

/* `fault` is empty if the node is well. */
typedef void health_callback(void *data, const char *fault);

/* NULL if the settings, which must outlive it, name no check. */
struct health *health_start(uv_loop_t *loop, const struct agent_settings *settings,
                            health_callback *checked, void *data);

/* It is freed when the loop next turns. */
void health_stop(struct health *health);
