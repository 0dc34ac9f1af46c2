/* Runs one of the site's programs, away from the event loop and under a time limit. */
#pragma once

#include <glib.h>
#include <uv.h>

struct site_program;

/* `error` is NULL if it exited with 0. */
typedef void site_program_callback(void *data, const GError *error);

/* `words` ends with NULL, and is copied. What the program prints goes to the daemon's log. `done`
 * comes from the loop, and after it the handle is gone. */
struct site_program *site_program_start(uv_loop_t *loop, const char *const *words, unsigned limit_s,
                                        site_program_callback *done, void *data);

/* The program runs on, up to its limit, but `done` is not called. */
void site_program_abandon(struct site_program *program);
