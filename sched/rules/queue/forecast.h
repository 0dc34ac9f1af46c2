/* When queued jobs will start, if every job uses all its walltime and nothing new arrives. It runs
 * the real pass forward on a copy of the model, so it is bounded by a count of work. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"

struct planner;
typedef struct forecast Forecast;

/* Stops early once job `until_id` has started, unless that is 0. */
struct forecast *forecast_new(const struct model *model, struct moment moment, uint64_t until_id);
void forecast_free(struct forecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forecast, forecast_free)

/* NEVER_S if the job will not start unless something changes; 0 if it is beyond the forecast. */
int64_t forecast_start_s(const struct forecast *forecast, uint64_t id);

/* The same for the planner's model, from a recent forecast if that is good enough. */
int64_t forecast_expected_start_s(struct planner *planner, struct moment moment, uint64_t id);
