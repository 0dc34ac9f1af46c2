/* Which of a user's runs on this node an ssh session is to join. */
#pragma once

#include <limits.h>

#include "cmd/waka-supervisor/run_spec.h"

struct chosen_run {
    char name[NAME_MAX + 1]; /* JOB.ATTEMPT, or empty for none. */
    struct run_spec record;
};

/* Prefers a job that also has the node `origin`, an address or a name that may be NULL, since that
 * is how a job starts its ranks by ssh; and then the latest. Fails, with errno, if the spool cannot
 * be read. `run` must be empty. */
bool choose_run(const char *spool, const char *user, const char *origin, struct chosen_run *run);

void chosen_run_release(struct chosen_run *run);
