/* What SRCFG says about one standing reservation. It belongs to its configuration. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "waka.pb-c.h"

enum standing_period {
    PERIOD_DAY,
    PERIOD_WEEK,
    PERIOD_INFINITY
};

struct standing_reservation {
    const char *name;

    enum standing_period period;
    unsigned days; /* For PERIOD_DAY: bit 0 is Sunday, bit 6 Saturday. Never 0. */
    /* By the wall clock, from midnight or, for PERIOD_WEEK, from Sunday 00:00. The start is within
     * the period, and the end after it by at most one period: 22:00 to 6:00 is 79200 to 108000. */
    int64_t start_s, end_s;
    int64_t depth;

    const struct hostlist *hosts; /* NULL: none given. */
    const char *const *features;  /* Ends with NULL; NULL: none. */
    const char *partition;        /* NULL: any. */
    int64_t task_count;           /* 0: all that the hosts hold. */
    int64_t tasks_per_node;       /* 0: any number. */
    Waka__Task *task;             /* NULL: all processors of a node. */

    Waka__Acl *acl;
    Waka__AclEntry *owner;
    uint32_t flags; /* Of Waka__ReservationFlag. ACCESS=DEDICATED sets DEDICATEDRESOURCE. */
};
