/* One seed, from an empty cluster through its faults to the end of its last job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Odd seeds have three replicas and even ones five. Returns only if every check holds, and can be
 * called only once in a process. The stores go in `directory`. */
void seed_play(uint64_t seed, const char *directory, bool traces);
