/* Targets for what programs write: frames, requests, snapshots and backups. */
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "cmd/lib/commands/admin/recovery/backup_file.h"
#include "cmd/lib/state/state.h"
#include "proto/auth/token.h"
#include "proto/net/frame.h"
#include "store/store.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/scratch.h"

static void check_round_trip(const Waka__Frame *frame)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    frame_append(bytes, frame);
    size_t used = 0;
    scoped_message const Waka__Frame *again =
        frame_parse(bytes->data, bytes->len, FRAME_REQUEST_BYTES_MAX, &used, NULL);
    scoped_message const Waka__Frame *copy = message_copy(frame);
    g_assert_true(again && copy && used == bytes->len && message_equal(again, copy));
}

void fuzz_frames(GBytes *input)
{
    size_t size, used = 0;
    for (const uint8_t *data = g_bytes_get_data(input, &size);; data += used, size -= used) {
        scoped_message const Waka__Frame *frame =
            frame_parse(data, size, FRAME_REQUEST_BYTES_MAX, &used, NULL);
        if (!frame)
            return;
        check_round_trip(frame);
        if (frame->body_case == WAKA__FRAME__BODY_HELLO)
            message_unref(token_peek(frame->hello->token));
    }
}

void fuzz_requests(GBytes *input)
{
    scoped_message const Waka__Request *request = message_unpack(
        &waka__request__descriptor, g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    if (!request)
        return;
    struct draft *draft = sandbox_begin();
    message_unref(sandbox_call(draft, request));
    sandbox_end(draft);
}

static void load_image(const void *image, size_t size)
{
    char *directory = g_dir_make_tmp("waka-fuzz-XXXXXX", NULL);
    struct store *store = store_open(directory, "fuzz", STORE_SCRATCH, NULL);
    g_assert_nonnull(store);
    struct replica_state *state =
        store_import(store, image, size, NULL) ? state_open(store, NULL) : NULL;
    if (state) {
        g_bytes_unref(store_snapshot_finish(store_snapshot_begin(store, NULL)));
        state_free(state);
    }
    store_close(store);
    scratch_remove(directory);
}

/* The input is an image less its checksum, which no mutation would get right. */
void fuzz_snapshots(GBytes *input)
{
    g_autoptr(GByteArray) image = g_bytes_unref_to_array(g_bytes_ref(input));
    uint64_t checksum = GUINT64_TO_BE(crc32_z(0, image->data, image->len));
    g_byte_array_append(image, (const uint8_t *)&checksum, sizeof checksum);
    load_image(image->data, image->len);
}

static void read_backup(const GByteArray *bytes)
{
    int file = memfd_create("backup", MFD_CLOEXEC);
    g_assert_cmpint(write(file, bytes->data, bytes->len), ==, bytes->len);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    int64_t taken_s;
    g_autoptr(GBytes) image = backup_file_read(path, &taken_s, NULL);
    close(file);
    if (image)
        load_image(g_bytes_get_data(image, NULL), g_bytes_get_size(image));
}

/* As it stands, and with the digest that it should end in. */
void fuzz_backups(GBytes *input)
{
    g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(g_bytes_ref(input));
    read_backup(bytes);

    uint8_t digest[32];
    size_t size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, bytes->data, bytes->len);
    g_checksum_get_digest(checksum, digest, &size);
    read_backup(g_byte_array_append(bytes, digest, size));
}
