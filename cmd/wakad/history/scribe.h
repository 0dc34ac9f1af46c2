/* Writes history as entries are applied. It reads no clock, so every replica writes the same. */
#pragma once

#include "cmd/wakad/ledger.h"

struct scribe;

struct scribe *scribe_new(struct ledger *ledger);
void scribe_free(struct scribe *scribe);

/* Each record of an entry, before the model has it; then the entry, once the model has all. */
void scribe_observe(struct scribe *scribe, struct key key, const void *record);
void scribe_conclude(struct scribe *scribe, uint64_t index, const Waka__Entry *entry);

/* Whether it belongs in the audit trail. */
bool event_is_administrative(const Waka__Event *event);
