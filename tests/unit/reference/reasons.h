/* Whether the reasons that the pass gives are true: remove the obstacle, and the reason goes. */
#pragma once

#include "tests/unit/reference/world.h"

/* How often each kind of reason was put to the test. */
struct reason_tally {
    unsigned holds, limits, reservations, jobs, walltimes;
};

/* For a world whose passes have nothing left to do. Returns the first untrue reason, to free, or
 * NULL. */
char *reasons_check(const struct world *world, struct reason_tally *tally);
