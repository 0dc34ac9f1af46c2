/* Splitting what a run used by time, by node and by type of GPU, so that the parts add up exactly.
 *
 * A part is always the difference of two running totals, of which the last is the whole. So
 * rounding moves a unit from one part to the next, and never loses it. A charge of 100 on three
 * equal nodes has the totals 33, 66 and 100, and the parts 33, 33 and 34. */
#pragma once

#include <stdint.h>

#include "history.pb-c.h"

enum run_measure {
    RUN_PROC_S,
    RUN_GPU_S,
    RUN_CPU_MS,
    RUN_MEASURED_PROC_S, /* RUN_PROC_S, if the run's CPU time is known. */
    RUN_CHARGE_MS,
    RUN_MEASURES
};

struct run_part {
    int64_t amounts[RUN_MEASURES];
    const char *node;     /* NULL unless it is split by place, as is the next. */
    const char *gpu_type; /* "" on a node where it had no GPU. */
};

struct run_part run_part_whole(const Waka__PastRun *run);

/* What it used in a half-open span. Outside its suspensions, its time and its charge grow until
 * they are whole, so a part does not depend on what became of the run afterwards. */
struct run_part run_part_between(const Waka__PastRun *run, int64_t from_s, int64_t until_s);

/* Shows `visit` a part for each node and each type of GPU there. GPU time goes where the GPUs were.
 * The rest goes to the nodes by their processors, and within one to the types by their number. */
typedef void run_part_visitor(void *data, const struct run_part *part);
void run_part_split_by_place(const Waka__PastRun *run, const struct run_part *whole,
                             run_part_visitor *visit, void *data);
