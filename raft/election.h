/* When elections happen.
 *
 * A short timeout would take a busy leader for a dead one, so the timeout is long, and serves only
 * for a leader that falls silent. A leader whose process dies also closes its connections, and on
 * that sign followers stand at once, in turn. None of this bears on safety, and with pre-vote a
 * follower that is wrong disturbs nobody.
 *
 * libraft has no calls for this, so this module sets the timers in `struct raft`. */
#pragma once

#include <raft.h>

/* A follower stands after hearing nothing for one to two times this. */
#define ELECTION_TIMEOUT_MS 1000
#define ELECTION_HEARTBEAT_MS 100
/* How often libraft looks at its timers. */
#define ELECTION_TICK_MS 25

void election_configure(struct raft *raft);

/* Makes a follower forget its leader, if it has one, and stand when its turn comes. */
void election_hasten(struct raft *raft);

/* Makes a candidate try again sooner than a follower would stand. Call it before each tick. */
void election_shorten_round(struct raft *raft);
