/* Tables that a replica keeps for itself, such as its history. A table has a number, and so has
 * each of its rows, by which they are ordered.
 *
 * They are in no snapshot and no state hash, but they share the store's transaction, so a crash
 * keeps what was put while an entry applied only if it keeps the entry. A failure ends the process.
 */
#pragma once

#include "store/store.h"

struct local_row {
    uint64_t number;
    int64_t stamp;
    ProtobufCBinaryData content;
};

void local_table_put(struct store *store, uint8_t local_table, struct local_row row);
void local_table_delete(struct store *store, uint8_t local_table, uint64_t number);

/* The first row above `number`, whose content is valid until the store next changes or syncs. */
bool local_table_next(struct store *store, uint8_t local_table, uint64_t number,
                      struct local_row *row);

/* The local tables as of the last sync, while the store goes on. It may be used on any thread, but
 * on one at a time, and must be freed before the store is closed. Its rows last as long as it
 * does.
 */
struct local_table_reader *local_table_reader_new(struct store *store, GError **error);
bool local_table_reader_next(struct local_table_reader *reader, uint8_t local_table,
                             uint64_t number, struct local_row *row);
void local_table_reader_free(struct local_table_reader *reader);
