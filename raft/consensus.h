/* Drives one `struct raft`: the queue of requests, the term's barrier, and the workarounds that
 * libraft needs. It has no loop, clock or disk of its own, so it runs alike on raft_uv and on
 * libraft's fixture. replication.h describes the requests. */
#pragma once

#include "raft/apply.h"

/* Call it between raft_init, which was given apply_fsm(apply), and raft_start. Takes over
 * `raft->data`. `wake` (unless NULL) asks for a consensus_step before the caller next sleeps. */
struct consensus *consensus_new(struct raft *raft, struct apply *apply,
                                const struct replication_machine *machine, void (*wake)(void *data),
                                void *wake_data);

/* After raft_close. Answers the requests that are left. */
void consensus_free(struct consensus *consensus);

/* Answers requests, reports changes and submits the next request. Call it after anything has
 * happened to libraft, and never from one of its callbacks. */
void consensus_step(struct consensus *consensus);

void consensus_propose(struct consensus *consensus, const void *command, size_t size,
                       replication_done *done, void *data);
void consensus_barrier(struct consensus *consensus, replication_done *done, void *data);
void consensus_transfer(struct consensus *consensus, uint64_t id, replication_done *done,
                        void *data);
void consensus_assign(struct consensus *consensus, const struct replication_member *member,
                      replication_done *done, void *data);

/* Followers have nothing to say to each other until an election, and libraft learns that a peer has
 * restarted only by losing a message to it. Call this often, so that it is not a vote. */
void consensus_connect_followers(struct consensus *consensus);

/* The connection on which member `id` sends has ended. */
void consensus_peer_lost(struct consensus *consensus, uint64_t id);

struct replication_status consensus_status(const struct consensus *consensus);
GArray *consensus_members(const struct consensus *consensus);
