/* Paying for a run, in the entries that start and end it.
 *
 * A start fixes the run's rate and its payers: its account and each one above it that has grants.
 * Every payer holds the charge for the whole walltime. The end gives that back, and takes the
 * charge for the time that it ran, which is never more. A run may use any grant that is in force at
 * some time while it lasts, and the one that ends first is used first.
 *
 * Example. Grant 1 has 10 hours free and grant 2 has 100. A job of 4 processors and 5 hours holds
 * 10 of each. It ends after 3 hours, and uses 10 of grant 1 and 2 of grant 2.
 *
 * These functions write the payers' rows, and set `status->charge` to a message in the arena. The
 * caller puts the status. */
#pragma once

#include "sched/model/draft.h"

/* `status` has its nodes and its start. Whether the run can be paid for is the caller's question
 * (account_limits.h): one that is found on a node after a restore overdraws if it must. */
void run_charge_begin(struct draft *draft, struct arena *arena, const Waka__JobSpec *spec,
                      Waka__JobStatus *status);

/* `spec` has the run's new walltime. If a payer lacks the difference, the draft must be rewound. */
bool run_charge_follow_walltime(struct draft *draft, struct arena *arena, const Waka__JobSpec *spec,
                                Waka__JobStatus *status, GError **error);

/* Makes the run free. It writes no row. */
void run_charge_waive(struct arena *arena, Waka__JobStatus *status);

/* `status` has its end, unless the run is free. */
void run_charge_settle(struct draft *draft, struct arena *arena, const Waka__JobSpec *spec,
                       Waka__JobStatus *status);
