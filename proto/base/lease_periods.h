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

/* The leader gets about one heartbeat a millisecond, however large the cluster. */
static inline unsigned heartbeat_pause_ms(unsigned node_count)
{
    return node_count > 1000 ? node_count : 1000;
}

/* After this a node gets no new jobs. It leaves an agent time to give up on two replicas that hang,
 * so that a failover marks no node. */
static inline int64_t heartbeat_overdue_ms(unsigned node_count)
{
    return INT64_C(2) * heartbeat_pause_ms(node_count) + 8000;
}
