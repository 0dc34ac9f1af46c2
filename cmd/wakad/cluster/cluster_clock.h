/* The cluster's time, as one replica knows it. Nothing else in a replica reads the wall clock.
 *
 * The time is the steady clock plus an *origin*: the instant at which the steady clock read zero.
 * A host's wall clock gives one opinion of the origin, which holds still until that clock jumps.
 * The voters' opinions are compared several times a second:
 *
 *   - If a majority of them lie within five seconds of their median, that is the time. A replica
 *     uses its own clock if that is among them, and otherwise the median, and should not lead.
 *   - Without such a majority, the time runs on from where it was.
 *   - If the majority itself jumps, as a lone replica's clock may, it is followed after a minute.
 *   - A replica that has just started, and finds no majority, takes the time of a peer that once
 *     had one. Failing that it takes the earliest clock that is not before its own last record,
 *     since a time that is behind expires nothing.
 *
 * For example, three clocks read 12:00:00, 12:00:01 and 15:30:00. The first two replicas use their
 * own, and the third uses 12:00:01. If the first then dies, the other two run on as they were. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CLOCK_SKEW_US_MAX = 5 * G_USEC_PER_SEC
};

/* What one voter says of the origin of this replica's steady clock. */
struct clock_opinion {
    int64_t wall_us;      /* By its host's clock. It is first, for sorting. */
    int64_t confirmed_us; /* By its own cluster_clock; 0 unless that is confirmed. */
};

struct cluster_clock {
    enum {
        CLOCK_UNKNOWN, /* Too few have been heard, so this host's clock stands in. */
        CLOCK_GUESSED,
        CLOCK_CONFIRMED,
    } trust;
    bool is_outvoted; /* A majority agrees on a time, and this host's clock does not. */

    int64_t last_record_s; /* Its owner sets this, while the time is unknown. */

    /* Private. The last two are by the steady clock. */
    _Atomic int64_t origin_us;
    bool has_one_source;
    int64_t unbroken_since_us;
    int64_t jump_seen_us; /* 0 unless a jump waits to be followed. */
};

void cluster_clock_init(struct cluster_clock *clock);

/* Any thread may call these three. */
int64_t cluster_clock_time_at_us(const struct cluster_clock *clock, int64_t steady_us);
int64_t cluster_clock_now_us(const struct cluster_clock *clock);
int64_t cluster_clock_now_s(const struct cluster_clock *clock);

/* This host's own opinion, and how far that is ahead of the cluster's time. */
int64_t host_origin_us(void);
int64_t cluster_clock_skew_us(const struct cluster_clock *clock);

/* `heard` has the opinions of `count` of the `voters`, and is sorted by this call. */
void cluster_clock_update(struct cluster_clock *clock, struct clock_opinion *heard, unsigned count,
                          unsigned voters);

/* For how long the time has run without a jump; at most since the process began. */
int64_t cluster_clock_unbroken_s(const struct cluster_clock *clock);

/* Whether the time is sure enough to call stored times wrong. */
bool cluster_clock_is_certain(const struct cluster_clock *clock);

/* For the operator, to free; NULL if this host's clock is right. */
char *cluster_clock_warning(const struct cluster_clock *clock, uint64_t replica_id);
