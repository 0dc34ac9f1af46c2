/* Handlers for the options that say how a job is to be told of its end, and its signals' names. */
#pragma once

#include "cmd/lib/submit/submission.h"

/* Both read `[script:|tasks:|all:]SIGNAL[@TIME]`. The first defaults to the script, and the second,
 * which is Moab's, to all processes. */
option_reader termination_read_warning, termination_read_warning_for_all;

option_reader termination_read_kill_delay;

/* From a number, or a name with or without SIG. */
bool signal_parse(const char *text, uint32_t *number, GError **error);

/* Such as "script:USR1@00:01:00", as the first handler reads it; "" for a job that asks for none.
 */
const char *termination_warning_text(struct arena *arena, const Waka__Termination *termination);
