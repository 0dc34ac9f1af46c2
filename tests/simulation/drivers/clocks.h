/* Wall clocks that jump, either way, by seconds or by years.
 *
 * Users' hosts and nodes may be wrong in any seed. For the replicas a seed draws one story: one
 * clock at a time is wrong, or each goes its own way, or all follow a time server that is wrong. */
#pragma once

#include "tests/simulation/world/world.h"

void clocks_start(void);
void clocks_jump(struct host *host);
void clocks_heal(void);

/* Whether the right clocks have always been able to outvote the wrong ones. */
bool clocks_are_mostly_right(void);
