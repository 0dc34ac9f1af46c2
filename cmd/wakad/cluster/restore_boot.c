#include "cmd/wakad/cluster/restore_boot.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/error.h"
#include "raft/bootstrap.h"
#include "store/marker_files.h"
#include "store/store.h"

static bool set_aside(const char *log, GError **error)
{
    if (!g_file_test(log, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *aside = g_strconcat(log, ".old-XXXXXX", NULL);
    if (!g_mkdtemp(aside) || rename(log, aside) != 0)
        return fail_errno(error, "cannot set %s aside", log);
    g_message("the old log is no longer needed, and is kept as %s", aside);
    return true;
}

static bool seed(struct store *store, const struct replication_options *options, bool alone,
                 GError **error)
{
    struct store_snapshot *snapshot = store_snapshot_begin(store, error);
    if (!snapshot)
        return false;
    g_autoptr(GBytes) image = store_snapshot_pack(snapshot);
    struct replication_member self = {.id = options->id, .address = options->address};
    struct store_position position = store_position(store);
    return bootstrap_from_image(options->directory, alone ? &self : options->members,
                                alone ? 1 : options->member_count, position.applied_index,
                                position.epoch, image, error);
}

bool restore_boot_seed_log(const char *data, struct replica_state *state,
                           const struct replication_options *options, GError **error)
{
    g_autofree char *mark = marker_read(data, MARKER_SEED);
    if (!mark)
        return true;
    uint64_t incarnation = state->model->cluster->incarnation;
    if (g_ascii_strtoull(mark, NULL, 10) != incarnation)
        return fail(error, WRONG_STATE,
                    "%s: a restore or recovery did not finish; run `waka recover` again, or empty "
                    "the directory and restore again",
                    data);
    g_message("beginning incarnation %" PRIu64 "; no job starts until `waka recovery release`",
              incarnation);
    return set_aside(options->directory, error) &&
           seed(state->store, options, g_str_has_suffix(mark, MARKER_SEED_ALONE), error) &&
           marker_remove(data, MARKER_SEED, error);
}
