/* The metrics of each class: its jobs, their processors, and how long they wait.
 *
 * Counting a long queue at once would hold up the event loop. So a scrape counts one slice of the
 * jobs, ticks count the rest, and a scrape shows the last count that was finished. For a queue of
 * one slice that is its own; for a longer one, that which the scrape before it began. */
#pragma once

#include "cmd/wakad/http/exposition.h"
#include "proto/arena.h"
#include "sched/model/model.h"

struct class_metrics;

struct class_metrics *class_metrics_new(struct arena *arena);

/* For a job that has just started. */
void class_metrics_see_start(struct class_metrics *metrics, const struct model *model,
                             const struct job *job);

/* Goes on with a count, if one is under way. */
void class_metrics_tick(struct class_metrics *metrics, const struct model *model, int64_t now_s);

void class_metrics_expose(struct class_metrics *metrics, const struct model *model, int64_t now_s,
                          struct exposition *out);
