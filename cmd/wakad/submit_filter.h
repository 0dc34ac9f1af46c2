/* The prepare stage of the requests that submit or alter a job: asks the site's filter program
 * (SUBMITFILTERPROGRAM), if there is one. sched/rules/job/site_checks.h says how the rule takes
 * the answer.
 *
 * Each user has one request under way at a time, until it has committed. So one user's jobs keep
 * their order, a flood delays everybody else by one run, and a retry finds the reply that its first
 * copy stored, and runs no program. A few programs run at once, and the others wait in order.
 *
 * A filter's refusal, and its failure, are stored like any reply. Otherwise a delayed copy of the
 * request could succeed after its client had been told no. */
#pragma once

#include "cmd/wakad/replica.h"

struct submit_filter *submit_filter_new(struct replica *replica);

/* Refuses the requests that it holds. Programs run on, up to their limit. */
void submit_filter_close(struct submit_filter *filter);

void submit_filter_prepare(struct replica *replica, struct pending_request *pending);
