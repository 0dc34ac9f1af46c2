/* Compresses snapshots with zstd. Raft holds one whole in memory, more than once, and rows are much
 * alike. The image is compressed as it is read, so its plain form never exists where it is made. */
#include <zstd.h>

#include "store/store.h"

enum {
    SLICE_BYTES = 256 << 10,
    FASTEST_LEVEL = 1
};

/* Room after what `bytes` holds. */
static ZSTD_outBuffer extend(GString *bytes)
{
    size_t used = bytes->len;
    g_string_set_size(bytes, used + SLICE_BYTES);
    return (ZSTD_outBuffer){bytes->str, bytes->len, used};
}

static void pack_slice(ZSTD_CCtx *stream, GBytes *slice, bool is_last, GString *packed)
{
    ZSTD_inBuffer input = {g_bytes_get_data(slice, NULL), g_bytes_get_size(slice)};
    size_t unflushed;
    do {
        ZSTD_outBuffer output = extend(packed);
        unflushed =
            ZSTD_compressStream2(stream, &output, &input, is_last ? ZSTD_e_end : ZSTD_e_continue);
        g_assert(!ZSTD_isError(unflushed));
        g_string_truncate(packed, output.pos);
    } while (input.pos < input.size || (is_last && unflushed));
}

GBytes *store_snapshot_pack(struct store_snapshot *snapshot)
{
    ZSTD_CCtx *stream = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(stream, ZSTD_c_compressionLevel, FASTEST_LEVEL);
    GString *packed = g_string_new(NULL);
    for (bool has_more = true; has_more;) {
        g_autoptr(GBytes) slice = store_snapshot_read(snapshot, SLICE_BYTES, &has_more);
        pack_slice(stream, slice, !has_more, packed);
    }
    ZSTD_freeCCtx(stream);
    store_snapshot_free(snapshot);
    return g_string_free_to_bytes(packed);
}

enum store_outcome store_restore_packed(struct store *store, const void *packed, size_t size,
                                        GError **error)
{
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    ZSTD_inBuffer input = {packed, size};
    g_autoptr(GString) image = g_string_new(NULL);
    /* Wherever damage stops this, the image's own checksum will tell. */
    for (bool goes_on = true; goes_on;) {
        ZSTD_outBuffer output = extend(image);
        size_t status = ZSTD_decompressStream(stream, &output, &input);
        goes_on = status && !ZSTD_isError(status) &&
                  (input.pos < input.size || output.pos == output.size);
        g_string_truncate(image, output.pos);
    }
    ZSTD_freeDCtx(stream);
    return store_restore(store, image->str, image->len, error);
}
