#include "cmd/wakad/cluster/cluster_clock.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/base/compare.h"
#include "sched/text/units.h"

enum {
    /* Two clocks that both agree with the median can be this far apart. */
    STEP_US_MAX = 2 * CLOCK_SKEW_US_MAX,
    JUMP_DELAY_S = 60,
    /* By then every peer that is up has answered. */
    GUESS_DELAY_S = 2,
    /* Two clocks cannot be read at once, and the time should not flicker with the difference. */
    JITTER_US = 1000,
};

int64_t host_origin_us(void)
{
    return g_get_real_time() - g_get_monotonic_time();
}

void cluster_clock_init(struct cluster_clock *clock)
{
    *clock = (struct cluster_clock){.origin_us = host_origin_us(),
                                    .unbroken_since_us = g_get_monotonic_time()};
}

int64_t cluster_clock_time_at_us(const struct cluster_clock *clock, int64_t steady_us)
{
    return clock->origin_us + steady_us;
}

int64_t cluster_clock_now_us(const struct cluster_clock *clock)
{
    return cluster_clock_time_at_us(clock, g_get_monotonic_time());
}

int64_t cluster_clock_now_s(const struct cluster_clock *clock)
{
    return cluster_clock_now_us(clock) / G_USEC_PER_SEC;
}

int64_t cluster_clock_skew_us(const struct cluster_clock *clock)
{
    return host_origin_us() - clock->origin_us;
}

static int64_t seconds_since(int64_t steady_us)
{
    return (g_get_monotonic_time() - steady_us) / G_USEC_PER_SEC;
}

int64_t cluster_clock_unbroken_s(const struct cluster_clock *clock)
{
    return seconds_since(clock->unbroken_since_us);
}

/* A lone replica may have started before its host's clock was set. */
bool cluster_clock_is_certain(const struct cluster_clock *clock)
{
    return clock->trust == CLOCK_CONFIRMED && !clock->jump_seen_us &&
           (!clock->has_one_source || cluster_clock_unbroken_s(clock) >= JUMP_DELAY_S);
}

static bool agree(int64_t left_us, int64_t right_us)
{
    return llabs(left_us - right_us) <= CLOCK_SKEW_US_MAX;
}

static bool is_jump(const struct cluster_clock *clock, int64_t origin_us)
{
    return llabs(origin_us - clock->origin_us) > STEP_US_MAX;
}

static void set_origin(struct cluster_clock *clock, int64_t origin_us)
{
    if (is_jump(clock, origin_us))
        clock->unbroken_since_us = g_get_monotonic_time();
    if (llabs(origin_us - clock->origin_us) > JITTER_US)
        clock->origin_us = origin_us;
    clock->jump_seen_us = 0;
}

/* If a peer already has that time, it is this host's steady clock that has stood still. */
static bool may_jump(struct cluster_clock *clock, int64_t origin_us,
                     const struct clock_opinion *heard, unsigned count)
{
    clock->jump_seen_us = clock->jump_seen_us ?: g_get_monotonic_time();
    for (unsigned i = 0; i < count; i++)
        if (heard[i].confirmed_us && agree(heard[i].confirmed_us, origin_us))
            return true;
    return clock->trust != CLOCK_CONFIRMED || seconds_since(clock->jump_seen_us) >= JUMP_DELAY_S;
}

static void follow_majority(struct cluster_clock *clock, const struct clock_opinion *heard,
                            unsigned count)
{
    int64_t own_us = host_origin_us(), median_us = heard[count / 2].wall_us;
    clock->is_outvoted = !agree(own_us, median_us);
    int64_t origin_us = clock->is_outvoted ? median_us : own_us;
    if (!is_jump(clock, origin_us) || may_jump(clock, origin_us, heard, count))
        set_origin(clock, origin_us);
    clock->trust = CLOCK_CONFIRMED;
}

static void guess(struct cluster_clock *clock, const struct clock_opinion *heard, unsigned count)
{
    int64_t least_us = clock->last_record_s * G_USEC_PER_SEC - g_get_monotonic_time() - STEP_US_MAX;
    unsigned earliest = 0;
    while (earliest < count - 1 && heard[earliest].wall_us < least_us)
        earliest++;
    int64_t origin_us = heard[earliest].wall_us;
    for (unsigned i = 0; i < count; i++)
        origin_us = heard[i].confirmed_us ?: origin_us;
    set_origin(clock, origin_us);
    clock->trust = CLOCK_GUESSED;
}

void cluster_clock_update(struct cluster_clock *clock, struct clock_opinion *heard, unsigned count,
                          unsigned voters)
{
    qsort(heard, count, sizeof *heard, compare_int64);
    unsigned agreeing = 0;
    for (unsigned i = 0; i < count; i++)
        agreeing += agree(heard[i].wall_us, heard[count / 2].wall_us);
    clock->has_one_source = voters == 1;
    if (agreeing > voters / 2) {
        follow_majority(clock, heard, count);
        return;
    }
    clock->is_outvoted = false;
    clock->jump_seen_us = 0;
    if (clock->trust == CLOCK_UNKNOWN && count > voters / 2 &&
        cluster_clock_unbroken_s(clock) >= GUESS_DELAY_S)
        guess(clock, heard, count);
}

char *cluster_clock_warning(const struct cluster_clock *clock, uint64_t replica_id)
{
    int64_t skew_us = cluster_clock_skew_us(clock);
    if (agree(skew_us, 0))
        return NULL;
    g_autofree char *amount = duration_format((llabs(skew_us) + 500000) / G_USEC_PER_SEC);
    return g_strdup_printf("the clock of replica %" PRIu64 " is %s %s the cluster's time%s",
                           replica_id, amount, skew_us > 0 ? "ahead of" : "behind",
                           clock->is_outvoted ? ", so it does not lead" : "");
}
