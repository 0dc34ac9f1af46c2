/* Asks the other voters for the time, twice a second, and sets this replica's cluster_clock by what
 * they say. It needs no leader. */
#pragma once

#include "cmd/lib/state/pending_request.h"

struct clock_poll;
struct replica;

struct clock_poll *clock_poll_new(struct replica *replica);

/* What is left is freed when the loop next runs. */
void clock_poll_close(struct clock_poll *poll);

void clock_poll_tick(struct clock_poll *poll);

/* Answers another replica's poll. */
void clock_poll_answer(struct replica *replica, struct pending_request *pending);

/* Whether that peer has answered lately, and its clock is well within the cluster's time. */
bool clock_poll_vouches_for(const struct clock_poll *poll, uint64_t id);
