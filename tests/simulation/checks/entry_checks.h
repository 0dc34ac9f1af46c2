/* The one true history: each entry as the first replica to apply it saw it. Every other replica,
 * every reply and every launch is held against this. A check that fails is a breach(). */
#pragma once

#include "cmd/lib/state/state.h"

void entry_checks_begin(void);
void entry_checks_end(void);

/* Each entry that takes effect, on each replica. */
void entry_checks_see_entry(uint64_t index, const Waka__Entry *entry);

/* The store holds the bytes that the history gives for its index, and the model mirrors it. */
void entry_checks_compare_state(const struct replica_state *state);

/* As of the latest entry. */
const struct model *entry_checks_model(void);
uint64_t entry_checks_index(void);

/* What became of the submission or the reservation with this name; every one has its own. */
struct effect {
    uint64_t index;
    uint64_t job_id; /* 0 for a reservation. */
};

/* NULL if there has been none. */
const struct effect *entry_checks_effect(const char *name);
