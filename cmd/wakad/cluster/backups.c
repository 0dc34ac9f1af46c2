#include "cmd/wakad/cluster/backups.h"

#include <inttypes.h>

#include "cmd/lib/history/export.h"
#include "cmd/lib/history/series.h"
#include "cmd/wakad/replica.h"
#include "proto/base/envelope.h"
#include "proto/base/idioms.h"
#include "sched/model/call.h"

enum {
    SLICE_BYTES = 1 << 20,
    UNFINISHED_MAX = 4,
    IDLE_MS_MAX = 60000,
};

struct backup {
    char *id;
    char *user;
    uint64_t index;
    /* Read in this order. Each is NULL once its last slice has been read. */
    struct history_export *history;
    struct store_snapshot *snapshot;
    uint64_t used_ms;

    /* The latest, for a client that missed the reply. */
    GBytes *slice;
    uint64_t offset;

    uv_work_t work;
    struct pending_request *pending; /* While a thread reads the next slice. */
    bool has_more;
};

static void free_backup(void *data)
{
    struct backup *backup = data;
    g_clear_pointer(&backup->history, history_export_free);
    g_clear_pointer(&backup->snapshot, store_snapshot_free);
    g_bytes_unref(backup->slice);
    g_free(backup->id);
    g_free(backup->user);
    g_free(backup);
}

void backups_start(struct replica *replica)
{
    replica->backups = arena_list(replica->arena);
    g_ptr_array_set_free_func(replica->backups, free_backup);
}

void backups_tick(struct replica *replica)
{
    for (unsigned i = replica->backups->len; i-- > 0;) {
        const struct backup *backup = replica->backups->pdata[i];
        if (!backup->pending && uv_now(replica->loop) - backup->used_ms > IDLE_MS_MAX)
            g_ptr_array_remove_index(replica->backups, i);
    }
}

static void send_slice(const struct backup *backup, struct pending_request *pending)
{
    Waka__BackupSlice slice = WAKA__BACKUP_SLICE__INIT;
    slice.id = backup->id;
    slice.index = backup->index;
    slice.data = binary_of_bytes(backup->slice);
    slice.last = !backup->snapshot;
    declare_reply(reply, recovery, backup, &slice);
    pending_answer(pending, &reply);
}

static void read_slice(uv_work_t *work)
{
    struct backup *backup = work->data;
    backup->offset += g_bytes_get_size(backup->slice);
    g_bytes_unref(backup->slice);
    if (backup->history)
        backup->slice = history_export_read(backup->history, SLICE_BYTES, &backup->has_more);
    else
        backup->slice = store_snapshot_read(backup->snapshot, SLICE_BYTES, &backup->has_more);
}

static void on_slice_read(uv_work_t *work, int status)
{
    struct backup *backup = work->data;
    if (!backup->has_more && backup->history)
        g_clear_pointer(&backup->history, history_export_free);
    else if (!backup->has_more)
        g_clear_pointer(&backup->snapshot, store_snapshot_free);
    send_slice(backup, g_steal_pointer(&backup->pending));
}

static bool check_can_begin(const struct replica *replica, uint64_t from_index, GError **error)
{
    unsigned unfinished = 0;
    for (unsigned i = 0; i < replica->backups->len; i++)
        unfinished += ((struct backup *)replica->backups->pdata[i])->snapshot != NULL;
    if (unfinished >= UNFINISHED_MAX)
        return fail(error, REFUSED, "%d backups are already under way on this replica",
                    UNFINISHED_MAX);
    return (replica->state->model->cluster->incarnation &&
            store_position(replica->state->store).applied_index >= from_index) ||
           fail(error, UNAVAILABLE, "this replica is behind");
}

static bool wants_history(const struct model *model, const Waka__ReadBackup *wanted)
{
    if (wanted->content == WAKA__READ_BACKUP__CONTENT__CONTENT_UNSAID)
        return model_has_format(model, 2);
    return wanted->content != WAKA__READ_BACKUP__CONTENT__CONTENT_STATE;
}

static bool check_history_is_whole(struct store *store, GError **error)
{
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        if (series_whole_through(store, series, 0) < store_position(store).applied_index)
            return fail(error, UNAVAILABLE,
                        "this replica is still fetching history from its peers; try again, or "
                        "take a backup --without-history");
    return true;
}

static struct backup *begin(struct replica *replica, const struct pending_request *pending,
                            GError **error)
{
    struct store *store = replica->state->store;
    const Waka__ReadBackup *wanted = pending->request->recovery->backup;
    bool with_history = wants_history(replica->state->model, wanted);
    if (!check_can_begin(replica, wanted->from_index, error) ||
        (with_history && !check_history_is_whole(store, error)))
        return NULL;
    struct store_snapshot *snapshot = store_snapshot_begin(store, error);
    if (!snapshot)
        return NULL;
    struct history_export *history = NULL;
    if (with_history && !(history = history_export_begin(store, error))) {
        store_snapshot_free(snapshot);
        return NULL;
    }
    struct backup *backup = new_struct(
        struct backup, g_uuid_string_random(), g_strdup(pending->caller->user),
        store_position(store).applied_index, history, snapshot, .slice = g_bytes_new(NULL, 0));
    backup->work.data = backup;
    g_ptr_array_add(replica->backups, backup);
    g_message("%s takes a backup at index %" PRIu64, backup->user, backup->index);
    return backup;
}

static struct backup *find(const struct replica *replica, const struct pending_request *pending,
                           GError **error)
{
    for (unsigned i = 0; i < replica->backups->len; i++) {
        struct backup *backup = replica->backups->pdata[i];
        if (g_str_equal(backup->id, pending->request->recovery->backup->id) &&
            g_str_equal(backup->user, pending->caller->user))
            return backup;
    }
    return fail_null(error, NOT_FOUND,
                     "the replica that was making the backup has gone; begin again");
}

static bool serve(struct replica *replica, struct pending_request *pending, GError **error)
{
    const struct model *model = replica->state->model;
    struct call call = {.caller = pending->caller,
                        .model = model,
                        .level = level_of_caller(model, pending->caller)};
    if (!call_require(&call, LEVEL_ADMIN1, "taking a backup", error))
        return false;
    const Waka__ReadBackup *wanted = pending->request->recovery->backup;
    struct backup *backup =
        (*wanted->id ? find(replica, pending, error) : begin(replica, pending, error));
    if (!backup)
        return false;
    if (backup->pending)
        return fail(error, UNAVAILABLE, "the slice is still being read");
    backup->used_ms = uv_now(replica->loop);
    if (backup->snapshot && wanted->offset == backup->offset + g_bytes_get_size(backup->slice)) {
        backup->pending = pending;
        uv_queue_work(replica->loop, &backup->work, read_slice, on_slice_read);
    } else if (wanted->offset == backup->offset) {
        send_slice(backup, pending);
    } else {
        return fail(error, INVALID, "the slices of a backup must be read in order");
    }
    return true;
}

void backups_answer(struct replica *replica, struct pending_request *pending)
{
    g_autoptr(GError) error = NULL;
    if (!serve(replica, pending, &error))
        pending_refuse(pending, error_status(error), error->message);
}
