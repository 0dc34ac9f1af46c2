/* Runs from the scheduler that a site had before, counted in fairshare and charged to allocations.
 *
 * Fairshare and each allocation remember the last run that they took, and take only later ones. So
 * an import may be repeated: after a failure, with newer runs, or for an account's first grant. */
#pragma once

#include "sched/model/call.h"

#define FOREIGN_RUNS_MAX 200     /* In one request. */
#define FOREIGN_CLOCK_SLACK_S 60 /* How far in the future a run may end. */

bool accounts_import_usage(struct call *call, GError **error);
