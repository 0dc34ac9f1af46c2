/* Rows that a replica keeps for itself: leaves, in order of number, on numbered shelves.
 *
 * They are in no snapshot and no state hash, but they share the store's transaction, so a crash
 * keeps what was put while an entry applied only if it keeps the entry. A failure ends the process.
 */
#pragma once

#include "store/store.h"

struct leaf {
    uint64_t number;
    int64_t stamp;
    ProtobufCBinaryData content;
};

void shelf_put(struct store *store, uint8_t shelf, struct leaf leaf);
void shelf_delete(struct store *store, uint8_t shelf, uint64_t number);

/* The first leaf above `number`, whose content is valid until the store next changes or syncs. */
bool shelf_next(struct store *store, uint8_t shelf, uint64_t number, struct leaf *leaf);

/* The shelves as of the last sync, while the store goes on. It may be used on any thread, but on
 * one at a time, and must be freed before the store is closed. Its leaves last as long as it does.
 */
struct shelf_reader *shelf_reader_new(struct store *store, GError **error);
bool shelf_reader_next(struct shelf_reader *reader, uint8_t shelf, uint64_t number,
                       struct leaf *leaf);
void shelf_reader_free(struct shelf_reader *reader);
