#include "raft/election.h"

/* Long enough for one candidate to win before the next stands, or votes would split. */
#define TURN_MS 75
/* The first waits a little too, until the others have seen the leader go. */
#define FIRST_TURN_MS 10
#define ROUNDS_PER_TIMEOUT 5

void election_configure(struct raft *raft)
{
    raft_set_pre_vote(raft, true);
    raft_set_heartbeat_timeout(raft, ELECTION_HEARTBEAT_MS);
    raft_set_election_timeout(raft, ELECTION_TIMEOUT_MS);
}

void election_hasten(struct raft *raft)
{
    if (raft_state(raft) != RAFT_FOLLOWER)
        return;
    unsigned turn = 0;
    for (unsigned i = 0; i < raft->configuration.n; i++) {
        const struct raft_server *server = &raft->configuration.servers[i];
        turn += server->role == RAFT_VOTER &&
                server->id != raft->follower_state.current_leader.id && server->id < raft->id;
    }
    raft_time due_ms = raft->io->time(raft->io) + FIRST_TURN_MS + turn * TURN_MS;
    /* While it knows a leader, a follower refuses its vote. The next heartbeat undoes both. */
    raft->follower_state.current_leader.id = 0;
    raft_free(raft->follower_state.current_leader.address);
    raft->follower_state.current_leader.address = NULL;
    raft->election_timer_start = due_ms - raft->follower_state.randomized_election_timeout;
}

void election_shorten_round(struct raft *raft)
{
    if (raft_state(raft) == RAFT_CANDIDATE &&
        raft->candidate_state.randomized_election_timeout >= ELECTION_TIMEOUT_MS)
        raft->candidate_state.randomized_election_timeout /= ROUNDS_PER_TIMEOUT;
}
