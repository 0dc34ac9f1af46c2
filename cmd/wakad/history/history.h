/* Runs this replica's history. It has each entry recorded (cmd/lib/history/writer.h), answers
 * queries, and on every tick fills gaps, writes the accounting files and drops what is too old, by
 * the other files of this folder. A query that cannot be answered yet waits here for a moment. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "sched/model/model.h"

struct replica;
struct history;

struct history *history_new(struct replica *replica);

/* For the state's `on_record` and `on_entry`. */
void history_observe(struct history *history, struct key key, const void *record);
void history_record_entry(struct history *history, uint64_t index, const Waka__Entry *entry);

/* Call just after each sync of the store. */
void history_tick(struct history *history);

/* The first answers a client's query, and the second a peer that is filling a gap. */
void history_answer_query(struct replica *replica, struct pending_request *pending);
void history_answer_fetch(struct replica *replica, struct pending_request *pending);

/* How many entries this replica has yet to fetch the history of. */
uint64_t history_missing_entries(const struct history *history);

/* Refuses what is waiting. Free the history when the loop has ended. */
void history_close(struct history *history);
void history_free(struct history *history);
