/* What each credential has used, by fairshare window, as replicated rows.
 *
 * The rows hold the stretches of running that are over. The one under way is worked out from the
 * job's status whenever it is wanted, so nothing is written while a job just runs. */
#pragma once

#include "sched/config/config.h"
#include "sched/model/draft.h"
#include "sched/text/charges.h"

/* Records the job's present stretch of running, up to the draft's moment. Call it just BEFORE
 * putting the status that ends the run or suspends it. It does nothing for a job that is not
 * running, or without an FSPOLICY. Whoever resumes a job sets JobStatus.resumed_s. */
void usage_charge(struct draft *draft, const struct job *job);

/* Records the processor time that a run's report gives, spread evenly over the run. */
void usage_charge_cpu(struct draft *draft, const struct job *job, uint64_t cpu_ms);

/* Records a run that another scheduler made, and returns whether it is recent enough to count. */
bool usage_charge_past(struct draft *draft, const Waka__JobSpec *spec, int64_t start_s,
                       int64_t end_s, int64_t rate);

/* Fairshare counts a run's charge. This is its rate, in thousandths. */
static inline int64_t usage_rate(const Waka__JobStatus *status, uint32_t procs)
{
    return status->charge ? status->charge->rate : (int64_t)procs * RATE_SCALE;
}

/* A run on its account's own nodes is free. So is a lost one, where a site has shares or rates. */
static inline bool usage_leaves_out(const struct config *config, const Waka__JobStatus *status)
{
    const Waka__RunCharge *charge = status->charge;
    return charge && (charge->is_on_own_nodes || (charge->is_waived && (config->fairshare.by_tree ||
                                                                        config->has_charge_rates)));
}

/* Reading it back. The row of all jobs together has this name; the others are `KIND:NAME`. */
#define USAGE_OF_ALL "all"

/* The window that holds an instant: 0 is the present one, 1 the one before. One from the future,
 * which only a wrong clock can have made, is too old to count. */
int64_t usage_window_age(const struct config *config, int64_t at_s, int64_t now_s);

/* A number above 0 that stays the same for as long as every window keeps its age. */
int64_t usage_period(const struct config *config, int64_t now_s);

/* In FSPOLICY's unit. */
double usage_amount(const struct config *config, const Waka__UsageWindow *window);

/* When the present stretch of running began. One that seems longer than the job may run has seen
 * the clocks jump. */
static inline int64_t usage_stretch_start_s(const struct config *config, const Waka__JobSpec *spec,
                                            const Waka__JobStatus *status, int64_t now_s)
{
    int64_t longest_s =
        spec->walltime_s + config_overrun_s(config, spec->queue) + config->kill_delay_s;
    return MAX(MAX(status->started_s, status->resumed_s), now_s - longest_s);
}
