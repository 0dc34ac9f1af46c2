/* Compares this replica's state with the others' (proto/schema/integrity.proto). If a majority
 * agrees on something else, it quarantines the data directory and stops the replica. */
#pragma once

#include "cmd/wakad/ticket.h"
#include "sched/model/model.h"

struct replica;
struct verifier;

struct verifier *verifier_new(struct replica *replica);

/* Abandons what is under way. Free the verifier when the loop has ended. */
void verifier_close(struct verifier *verifier);
void verifier_free(struct verifier *verifier);

/* Call with each row that an entry changes, and then once the whole entry is applied. */
void verifier_observe(struct verifier *verifier, struct key key);
void verifier_applied(struct verifier *verifier);

/* Call now and then: a leader starts a check when STATECHECKINTERVAL has passed. */
void verifier_tick(struct verifier *verifier);

/* Takes a request of the noun `integrity` that has no rule. */
void verifier_answer(struct verifier *verifier, struct ticket *ticket);
