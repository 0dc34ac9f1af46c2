/* Checks the node, at the start and then at intervals. It is sick if one of its hooks cannot be
 * run, or if the site's health check prints a line that begins with ERROR, fails, or takes over a
 * minute. This also runs the site's reboot program. */
#pragma once

#include "cmd/waka-agent/programs.h"
#include "cmd/waka-agent/shell_run.h"

struct health;

/* Borrows `programs`. `checked` gets an empty line if the node is well. */
struct health *health_start(uv_loop_t *loop, const struct programs *programs,
                            shell_run_callback *checked, shell_run_callback *reboot_failed,
                            void *data);

/* After the programs have changed. The next result is under the new ones. */
void health_check_now(struct health *health);

/* If the program can be started but fails, `reboot_failed` follows. */
bool health_reboot(struct health *health, GError **error);

/* It is freed when the loop next turns. */
void health_stop(struct health *health);
