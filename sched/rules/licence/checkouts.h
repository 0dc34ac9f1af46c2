/* Working out which of a licence server's checkouts are outside use.
 *
 * The server counts the cluster's jobs too, but only those that have checked out by now. Taking the
 * jobs' tokens off its total would therefore hide outside use behind jobs that are still starting.
 * So a checkout is a job's only if it comes from one of that job's nodes, and only up to the tokens
 * that the job holds. All the rest is outside use, wherever it comes from.
 *
 * Example: job 1 holds 2 tokens on n1, and job 2 holds 3 on n2 and has not checked out yet. The
 * server shows 3 on n1 and 1 on a desktop. Outside use is 2: the desktop's, and one of n1's. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

/* A count for each licence that the report names, in its order; they have no times yet. */
Waka__OutsideUses *checkouts_outside(const struct model *model, const Waka__ReportCheckouts *report,
                                     struct arena *arena);
