/* Writes history as entries are applied: their events, the runs that they end, and the lines of the
 * accounting log. It reads no clock, so every replica writes the same. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"
#include "store/store.h"

struct history_writer;

struct history_writer *history_writer_new(struct store *store);
void history_writer_free(struct history_writer *writer);

/* Each record of an entry, before the model has it; then the entry, once the model has all. */
void history_writer_observe(struct history_writer *writer, const struct model *model,
                            struct key key, const void *record);
void history_writer_finish(struct history_writer *writer, const struct model *model,
                           struct moment moment, uint64_t index, const Waka__Entry *entry);

/* Whether it belongs in the audit trail. */
bool event_is_administrative(const Waka__Event *event);
