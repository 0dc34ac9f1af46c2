/* The one true history: each entry as the first replica to apply it saw it. Every other replica,
 * every reply and every launch is held against this. A check that fails is a breach(). */
#pragma once

#include "cmd/wakad/ledger.h"

void witness_begin(void);
void witness_end(void);

/* Each entry that takes effect, on each replica. */
void witness_see_entry(uint64_t index, const Waka__Entry *entry);

/* The store holds the bytes that the history gives for its index, and the model mirrors it. */
void witness_check_ledger(const struct ledger *ledger);

/* As of the latest entry. */
const struct model *witness_model(void);
uint64_t witness_index(void);

/* What became of the submission or the reservation with this name; every one has its own. */
struct effect {
    uint64_t index;
    uint64_t job_id; /* 0 for a reservation. */
};

/* NULL if there has been none. */
const struct effect *witness_effect(const char *name);
