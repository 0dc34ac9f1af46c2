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
