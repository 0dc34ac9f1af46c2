/* A queued job's priority, at the moment given to policy_begin(). */
#pragma once

#include "sched/policy/demand.h"

/* Computed priorities go up to this. Those set by `setspri` lie above it. */
#define PRIORITY_MAX 1000000000

/* Higher goes first; ties go by submission time, then id. */
int64_t priority_of(const struct job_demand *demand, const Waka__JobStatus *status);

/* For policy_new(): notes which factors have a weight. */
void priority_note_settings(struct policy *policy);
/* Whether time alone can change the order of the queue. */
bool priority_order_drifts(const struct policy *policy);

/* Whether REJECTNEGPRIOJOBS blocks a job of this priority. */
bool priority_blocks(const struct policy *policy, int64_t priority);

/* Since submission, less time on hold. */
int64_t priority_queue_time_s(const struct job_demand *demand, const Waka__JobStatus *status);

/* How a priority comes about. */
struct priority_parts {
    double values[FACTORS]; /* Before caps and weights. */
    int64_t weights[FACTORS];
    bool counts[FACTORS];          /* Whether it has a weight for any job. */
    double components[COMPONENTS]; /* After them. */
};

void priority_explain(const struct job_demand *demand, const Waka__JobStatus *status,
                      struct priority_parts *parts);
enum priority_component priority_component_of(enum priority_factor factor);
