#include "raft/applier.h"

#include <limits.h>

#include "raft/envelope.h"
#include "raft/fatal.h"

/* What an entry costs beside its command, so that a log of barriers is compacted too. */
#define ENTRY_OVERHEAD_BYTES 256
#define TRAILING_ENTRIES_MIN 8

enum phase {
    IDLE,
    /* An image is being made, and commands are kept for its tail. */
    SERIALISING,
    /* The same, but a restore has come between, so the image is of no use. */
    OVERTAKEN,
    /* Waiting for libraft to ask. */
    OFFERED,
    WRITING,
};

struct applier {
    struct raft_fsm fsm;
    struct raft *raft;
    struct replication_machine machine;

    size_t log_bytes_max;
    /* The log since the last snapshot. */
    size_t entry_count, command_bytes;
    raft_index counted_index;
    size_t last_image_bytes;

    enum phase phase;
    GBytes *image;
    GByteArray *tail;
    uint64_t image_size_field;
    struct raft_buffer parts[3];
};

static void enter(struct applier *applier, enum phase phase)
{
    applier->phase = phase;
    raft_set_snapshot_threshold(applier->raft, phase == OFFERED ? 1 : UINT_MAX);
}

static void drop_snapshot(struct applier *applier)
{
    g_clear_pointer(&applier->image, g_bytes_unref);
    g_clear_pointer(&applier->tail, g_byte_array_unref);
}

static void forget_log(struct applier *applier)
{
    applier->entry_count = applier->command_bytes = 0;
}

static size_t log_bytes(const struct applier *applier)
{
    return applier->command_bytes + applier->entry_count * ENTRY_OVERHEAD_BYTES;
}

/* Returns the size of the envelope. */
static size_t deliver(struct applier *applier, raft_index index, const void *bytes, size_t size)
{
    struct envelope envelope;
    if (!envelope_open(bytes, size, &envelope))
        fatal("entry %llu of the Raft log is damaged; replace this replica", index);
    applier->machine.apply(applier->machine.data, index, envelope.command, envelope.command_size);
    return envelope.size;
}

static int on_apply(struct raft_fsm *fsm, const struct raft_buffer *buffer, void **result)
{
    struct applier *applier = fsm->data;
    raft_index index = raft_last_applied(applier->raft) + 1;
    deliver(applier, index, buffer->base, buffer->len);
    applier->command_bytes += buffer->len;
    if (applier->phase == SERIALISING || applier->phase == OFFERED) {
        uint64_t field = GUINT64_TO_BE(index);
        g_byte_array_append(applier->tail, (const uint8_t *)&field, sizeof field);
        g_byte_array_append(applier->tail, buffer->base, buffer->len);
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
    struct applier *applier = fsm->data;
    struct raft_buffer rest = *buffer;
    size_t image_size = take_number(&rest);
    applier->machine.restore(applier->machine.data, take(&rest, image_size), image_size);
    while (rest.len > 0) {
        raft_index index = take_number(&rest);
        take(&rest, deliver(applier, index, rest.base, rest.len));
    }
    raft_free(buffer->base);

    applier->last_image_bytes = image_size;
    applier->counted_index = 0;
    forget_log(applier);
    if (applier->phase == SERIALISING || applier->phase == OFFERED) {
        drop_snapshot(applier);
        enter(applier, applier->phase == SERIALISING ? OVERTAKEN : IDLE);
    }
    return 0;
}

static int on_snapshot(struct raft_fsm *fsm, struct raft_buffer *buffers[], unsigned *count)
{
    struct applier *applier = fsm->data;
    /* libraft may ask after it has applied a change of members, and before it has noted that. */
    if (applier->phase != OFFERED || applier->raft->configuration_uncommitted_index)
        return RAFT_BUSY;
    size_t size = 0;
    const void *image = g_bytes_get_data(applier->image, &size);
    applier->image_size_field = GUINT64_TO_BE(size);
    applier->parts[0] = (struct raft_buffer){&applier->image_size_field, sizeof(uint64_t)};
    applier->parts[1] = (struct raft_buffer){(void *)image, size};
    applier->parts[2] = (struct raft_buffer){applier->tail->data, applier->tail->len};
    *buffers = applier->parts;
    *count = applier->tail->len > 0 ? 3 : 2;

    size_t trailing = applier->entry_count * (applier->log_bytes_max / 4) / log_bytes(applier);
    raft_set_snapshot_trailing(applier->raft, MAX(trailing, TRAILING_ENTRIES_MIN));
    applier->last_image_bytes = size;
    forget_log(applier);
    enter(applier, WRITING);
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

struct applier *applier_new(const struct replication_machine *machine)
{
    struct applier *applier = g_new0(struct applier, 1);
    applier->machine = *machine;
    applier->log_bytes_max = APPLIER_LOG_BYTES;
    applier->fsm = (struct raft_fsm){.version = 2,
                                     .data = applier,
                                     .apply = on_apply,
                                     .restore = on_restore,
                                     .snapshot = on_snapshot,
                                     .snapshot_finalize = on_snapshot_written};
    return applier;
}

void applier_free(struct applier *applier)
{
    drop_snapshot(applier);
    g_free(applier);
}

void applier_limit_log(struct applier *applier, size_t size_bytes)
{
    applier->log_bytes_max = size_bytes;
}

struct raft_fsm *applier_fsm(struct applier *applier)
{
    return &applier->fsm;
}

void applier_attach(struct applier *applier, struct raft *raft)
{
    applier->raft = raft;
    enter(applier, IDLE);
}

/* Barriers never reach on_apply, so entries are counted by index. After a restore the count starts
 * from wherever libraft then stands. */
static void count_entries(struct applier *applier)
{
    raft_index applied = raft_last_applied(applier->raft);
    if (applier->counted_index != 0)
        applier->entry_count += applied - applier->counted_index;
    applier->counted_index = applied;
}

void *applier_capture(struct applier *applier)
{
    count_entries(applier);
    if (applier->phase != IDLE ||
        log_bytes(applier) < MAX(applier->log_bytes_max, applier->last_image_bytes))
        return NULL;
    applier->tail = g_byte_array_new();
    enter(applier, SERIALISING);
    return applier->machine.snapshot_begin(applier->machine.data);
}

void applier_offer(struct applier *applier, GBytes *image)
{
    applier->image = image;
    if (applier->phase == OVERTAKEN)
        drop_snapshot(applier);
    enter(applier, applier->image ? OFFERED : IDLE);
}

bool applier_is_writing(const struct applier *applier)
{
    return applier->phase == WRITING;
}
