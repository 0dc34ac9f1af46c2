/* The periods of a node's lease, which agents and the leader must agree on. Each is a fraction of
 * NODELOSTTIME. sched/rules/node/lease_terms.h says why they are safe. */
#pragma once

#include <stdint.h>

/* A lease from the leader, counted from when the heartbeat was sent. */
static inline int64_t lease_length_ms(int64_t lost_ms)
{
    return lost_ms / 2;
}

/* An extension by witnesses, counted from when they were asked. */
static inline int64_t lease_extension_ms(int64_t lost_ms)
{
    return lost_ms / 4;
}

/* A leader grants leases for at most this long after it proposed an entry that committed. */
static inline int64_t lease_leader_doubt_ms(int64_t lost_ms)
{
    return lost_ms / 8;
}
