/* Which class takes a job. Private to this folder. */
#pragma once

#include "sched/model/call.h"

typedef bool admission(struct call *call, Waka__JobSpec *spec, GError **error);

/* Offers the job to its class or, if that is a route, to each class on it in turn. A class takes a
 * job that its own attributes let in, and that `admit` accepts. */
bool route_job(struct call *call, Waka__JobSpec *spec, admission *admit, GError **error);

/* The same for a job that is in its class already, perhaps by a route. */
bool route_job_again(struct call *call, Waka__JobSpec *spec, admission *admit, GError **error);
