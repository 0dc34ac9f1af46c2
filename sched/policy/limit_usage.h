/* What is taken under each limit, by all the jobs that it binds. A policy owns these. */
#pragma once

#include "sched/policy/usage_profile.h"

struct policy;

struct limit_usage {
    struct usage_profile profile;
    int64_t count;        /* For limits on idle jobs and on bookings, which have no span. */
    GArray *queued_turns; /* Jobs that it holds back, whose turns need not be worked out yet... */
    unsigned turns_taken; /* ...but for this many. */
    unsigned trial;       /* See host_limits.h. */
    int64_t trial_amount;
    int64_t trial_extra; /* What the trial's nodes count beyond what the job asks for on them. */
};

/* By a key that tells the limit from all others. It is made if there is none. */
struct limit_usage *limit_usage_find(struct policy *policy, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
void limit_usage_free(struct limit_usage *usage);

void limit_usage_reset(struct limit_usage *usage);
void limit_usage_drop_turns(struct limit_usage *usage);
