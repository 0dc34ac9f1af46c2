/* What a class says about the size of its jobs: the processors and memory that they get if they
 * name none, and the least and the most that they may ask for. Private to this folder. */
#pragma once

#include "sched/config/credentials.h"
#include "sched/model/call.h"

/* DEFAULT.PROCPERGPU, and then DEFAULT.MEM, DEFAULT.PMEM or MAX.PMEM. A route gives only the
 * second of these. The chunks are replaced, never changed. */
void class_sizes_give_defaults(const struct call *call, Waka__JobSpec *spec);

/* As if this were the default memory of the job's class. */
void class_sizes_give_memory(const struct call *call, Waka__JobSpec *spec,
                             struct default_memory memory);

/* For a job that leaves `old_class`: takes back what that gave it for each GPU and processor. Its
 * chunks are the caller's own copies. */
void class_sizes_drop_defaults(const struct call *call, Waka__JobSpec *spec, const char *old_class);

/* MAX.MEM, MAX.PMEM, MAX.PROCPERGPU, and every MIN.* of the job's class. */
bool class_sizes_check(const struct call *call, const Waka__JobSpec *spec, GError **error);

/* A job with a split as it would be on the fewest and smallest nodes of its class, or on the most
 * and largest. Any other job is as it is. */
Waka__JobSpec class_sizes_extreme(const struct call *call, const Waka__JobSpec *spec,
                                  bool is_largest);
