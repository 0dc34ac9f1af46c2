#include "raft/apply.h"

#include <limits.h>

#include "raft/entry_codec.h"
#include "raft/fatal.h"

/* What an entry costs beside its command, so that a log of barriers is compacted too. */
#define ENTRY_OVERHEAD_BYTES 256
#define TRAILING_ENTRIES_MIN 8

enum snapshot_phase {
    IDLE,
    /* An image is being made, and commands are kept for its tail. */
    SERIALISING,
    /* The same, but a restore has come between, so the image is of no use. */
    OVERTAKEN,
    /* Waiting for libraft to ask. */
    OFFERED,
    WRITING,
};

struct apply {
    struct raft_fsm fsm;
    struct raft *raft;
    struct replication_machine machine;

    size_t log_bytes_max;
    /* The log since the last snapshot. */
    size_t entry_count, command_bytes;
    raft_index counted_index;
    size_t last_image_bytes;

    enum snapshot_phase phase;
    GBytes *image;
    GByteArray *tail;
    uint64_t image_size_field;
    struct raft_buffer parts[3];
};

static void enter(struct apply *apply, enum snapshot_phase phase)
{
    apply->phase = phase;
    raft_set_snapshot_threshold(apply->raft, phase == OFFERED ? 1 : UINT_MAX);
}

static void drop_snapshot(struct apply *apply)
{
    g_clear_pointer(&apply->image, g_bytes_unref);
    g_clear_pointer(&apply->tail, g_byte_array_unref);
}

static void forget_log(struct apply *apply)
{
    apply->entry_count = apply->command_bytes = 0;
}

static size_t log_bytes(const struct apply *apply)
{
    return apply->command_bytes + apply->entry_count * ENTRY_OVERHEAD_BYTES;
}

/* Returns the size of the encoded entry. */
static size_t deliver(struct apply *apply, raft_index index, const void *bytes, size_t size)
{
    struct entry_codec entry_codec;
    if (!entry_codec_open(bytes, size, &entry_codec))
        fatal("entry %llu of the Raft log is damaged; replace this replica", index);
    apply->machine.apply(apply->machine.data, index, entry_codec.command, entry_codec.command_size);
    return entry_codec.size;
}

static int on_apply(struct raft_fsm *fsm, const struct raft_buffer *buffer, void **result)
{
    struct apply *apply = fsm->data;
    raft_index index = raft_last_applied(apply->raft) + 1;
    deliver(apply, index, buffer->base, buffer->len);
    apply->command_bytes += buffer->len;
    if (apply->phase == SERIALISING || apply->phase == OFFERED) {
        uint64_t field = GUINT64_TO_BE(index);
        g_byte_array_append(apply->tail, (const uint8_t *)&field, sizeof field);
        g_byte_array_append(apply->tail, buffer->base, buffer->len);
    }
    *result = NULL;
    return 0;
}

static const char *take(struct raft_buffer *rest, size_t size)
{
    if (size > rest->len)
        fatal("a Raft snapshot is cut short; replace this replica");
    char *start = rest->base;
    *rest = (struct raft_buffer){start + size, rest->len - size};
    return start;
}

static uint64_t take_number(struct raft_buffer *rest)
{
    uint64_t field;
    memcpy(&field, take(rest, sizeof field), sizeof field);
    return GUINT64_FROM_BE(field);
}

static int on_restore(struct raft_fsm *fsm, struct raft_buffer *buffer)
{
    struct apply *apply = fsm->data;
    struct raft_buffer rest = *buffer;
    size_t image_size = take_number(&rest);
    apply->machine.restore(apply->machine.data, take(&rest, image_size), image_size);
    while (rest.len > 0) {
        raft_index index = take_number(&rest);
        take(&rest, deliver(apply, index, rest.base, rest.len));
    }
    raft_free(buffer->base);

    apply->last_image_bytes = image_size;
    apply->counted_index = 0;
    forget_log(apply);
    if (apply->phase == SERIALISING || apply->phase == OFFERED) {
        drop_snapshot(apply);
        enter(apply, apply->phase == SERIALISING ? OVERTAKEN : IDLE);
    }
    return 0;
}

static int on_snapshot(struct raft_fsm *fsm, struct raft_buffer *buffers[], unsigned *count)
{
    struct apply *apply = fsm->data;
    /* libraft may ask after it has applied a change of members, and before it has noted that. */
    if (apply->phase != OFFERED || apply->raft->configuration_uncommitted_index)
        return RAFT_BUSY;
    size_t size = 0;
    const void *image = g_bytes_get_data(apply->image, &size);
    apply->image_size_field = GUINT64_TO_BE(size);
    apply->parts[0] = (struct raft_buffer){&apply->image_size_field, sizeof(uint64_t)};
    apply->parts[1] = (struct raft_buffer){(void *)image, size};
    apply->parts[2] = (struct raft_buffer){apply->tail->data, apply->tail->len};
    *buffers = apply->parts;
    *count = apply->tail->len > 0 ? 3 : 2;

    size_t trailing = apply->entry_count * (apply->log_bytes_max / 4) / log_bytes(apply);
    raft_set_snapshot_trailing(apply->raft, MAX(trailing, TRAILING_ENTRIES_MIN));
    apply->last_image_bytes = size;
    forget_log(apply);
    enter(apply, WRITING);
    return 0;
}

static int on_snapshot_written(struct raft_fsm *fsm, struct raft_buffer *buffers[], unsigned *count)
{
    drop_snapshot(fsm->data);
    enter(fsm->data, IDLE);
    *buffers = NULL;
    *count = 0;
    return 0;
}

struct apply *apply_new(const struct replication_machine *machine, size_t log_bytes_max)
{
    struct apply *apply = g_new0(struct apply, 1);
    apply->machine = *machine;
    apply->log_bytes_max = log_bytes_max ?: APPLY_LOG_BYTES;
    apply->fsm = (struct raft_fsm){.version = 2,
                                   .data = apply,
                                   .apply = on_apply,
                                   .restore = on_restore,
                                   .snapshot = on_snapshot,
                                   .snapshot_finalize = on_snapshot_written};
    return apply;
}

void apply_free(struct apply *apply)
{
    drop_snapshot(apply);
    g_free(apply);
}

struct raft_fsm *apply_fsm(struct apply *apply)
{
    return &apply->fsm;
}

void apply_attach(struct apply *apply, struct raft *raft)
{
    apply->raft = raft;
    enter(apply, IDLE);
}

void *apply_capture(struct apply *apply)
{
    /* Barriers never reach on_apply, so entries are counted by index. After a restore the count
     * starts from wherever libraft then stands. */
    raft_index applied = raft_last_applied(apply->raft);
    if (apply->counted_index != 0)
        apply->entry_count += applied - apply->counted_index;
    apply->counted_index = applied;
    if (apply->phase != IDLE ||
        log_bytes(apply) < MAX(apply->log_bytes_max, apply->last_image_bytes))
        return NULL;
    void *capture = apply->machine.snapshot_begin(apply->machine.data);
    if (capture) {
        apply->tail = g_byte_array_new();
        enter(apply, SERIALISING);
    }
    return capture;
}

void apply_offer(struct apply *apply, GBytes *image)
{
    apply->image = image;
    if (apply->phase == OVERTAKEN)
        drop_snapshot(apply);
    enter(apply, apply->image ? OFFERED : IDLE);
}

bool apply_is_writing(const struct apply *apply)
{
    return apply->phase == WRITING;
}
