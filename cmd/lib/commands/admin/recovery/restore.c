#include "cmd/lib/commands/admin/recovery/restore.h"

#include <inttypes.h>
#include <unistd.h>

#include "cmd/lib/commands/admin/recovery/backup_file.h"
#include "cmd/lib/commands/admin/recovery/commands.h"
#include "cmd/lib/history/export.h"
#include "cmd/lib/history/writer.h"
#include "proto/base/idioms.h"
#include "sched/rules/cluster/recovery.h"
#include "sched/rules/cluster/revocations.h"
#include "store/marker_files.h"
#include "store/store.h"

enum {
    ID_GAP = 1000000,
    ID_GAP_MAX = 1000000000,
};

bool replica_folder_open(struct cli *cli, const char *path, struct replica_folder *folder,
                         GError **error)
{
    *folder = (struct replica_folder){.path = path, .settings = replica_settings_load(path, error)};
    if (!folder->settings)
        return false;
    arena_keep(cli->arena, folder->settings, (GDestroyNotify)replica_settings_free);
    if (!(folder->credentials = credentials_load(path, error)))
        return false;
    arena_keep(cli->arena, folder->credentials, (GDestroyNotify)credentials_free);
    folder->id = credentials_identity(folder->credentials)->replica_id;
    return folder->id || fail(error, INVALID, "%s/cert.pem is not a replica's certificate", path);
}

bool read_id_gap(const struct arguments *arguments, guint64 *id_gap, GError **error)
{
    *id_gap = ID_GAP;
    return option_number(arguments, "gap", 1, ID_GAP_MAX, id_gap, error);
}

/* The entry is in no log, so its events reach the history here or never. It changes no job. */
static bool apply_with_history(struct replica_state *state, uint64_t index, GBytes *entry,
                               GError **error)
{
    scoped_message const Waka__Entry *unpacked =
        state_unpack_entry(index, g_bytes_get_data(entry, NULL), g_bytes_get_size(entry), error);
    bool took_effect;
    if (!unpacked || !state_apply_entry(state, index, unpacked, &took_effect, error))
        return false;
    struct history_writer *writer = history_writer_new(state->store);
    history_writer_finish(writer, state->model, state_moment(state, unpacked->time_s), index,
                          unpacked);
    history_writer_free(writer);
    return true;
}

bool new_incarnation_begin(struct cli *cli, struct replica_state *state, const char *data,
                           struct new_incarnation *fresh, GError **error)
{
    struct store_position position = store_position(state->store);
    struct draft *draft = state_draft(state, cli->moment.now_s);
    draft->actor = cli->user;
    recovery_begin(draft, fresh->source, position.applied_index, fresh->id_gap, fresh->founder);
    if (store_imported_other_cluster(state->store))
        revocations_drop_all(draft);
    fresh->next_job_id = draft->model->cluster->last_job_id + 1;
    const char *mark = arena_printf(cli->arena, "%" PRIu64 "%s", draft->model->cluster->incarnation,
                                    fresh->alone ? MARKER_SEED_ALONE : "");
    g_autoptr(GBytes) entry = state_seal(state, draft, position.epoch);
    return marker_write(data, MARKER_SEED, mark, error) &&
           apply_with_history(state, position.applied_index + 1, entry, error) &&
           store_sync(state->store, error);
}

void new_incarnation_print(struct cli *cli, const struct new_incarnation *fresh)
{
    cli_print(cli,
              "%" PRIu64 " job ids are skipped: the next is %" PRIu64 ".\n"
              "Running jobs are adopted as their agents connect, and no other job starts until\n"
              "you have looked at `waka recovery status` and run `waka recovery release`.\n",
              fresh->id_gap, fresh->next_job_id);
}

/* `waka restore` */

static bool is_empty(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    return directory ? !g_dir_read_name(directory) : !g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool has_folder_of(const struct replica_folder *folders, size_t count, uint64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (folders[i].id == id)
            return true;
    return false;
}

/* Replicas that began empty could outvote those that were restored. */
static bool check_folder(const struct replica_folder *folders, size_t count, size_t place,
                         GError **error)
{
    const struct replica_folder *folder = &folders[place];
    if (folder->settings->joins)
        return fail(error, INVALID,
                    "%s was made to join a running cluster; restore into folders from `waka init`",
                    folder->path);
    if (!g_str_equal(credentials_cluster_id(folder->credentials),
                     credentials_cluster_id(folders[0].credentials)))
        return fail(error, INVALID, "%s and %s belong to different clusters", folders[0].path,
                    folder->path);
    for (size_t i = 0; i < folder->settings->member_count; i++)
        if (!has_folder_of(folders, count, folder->settings->members[i].id))
            return fail(error, INVALID,
                        "%s/wakad.conf also lists replica %" PRIu64
                        "; name every replica's folder, so that all begin alike",
                        folder->path, folder->settings->members[i].id);
    if (count != folder->settings->member_count)
        return fail(error, INVALID, "%s/wakad.conf lists %zu members, but %zu folders are named",
                    folder->path, folder->settings->member_count, count);
    return is_empty(folder->settings->data) ||
           fail(error, WRONG_STATE, "%s is not empty, and a restore replaces nothing",
                folder->settings->data);
}

static bool fill(struct cli *cli, struct store *store, const char *data, GBytes *image,
                 struct new_incarnation *fresh, GError **error)
{
    /* Until the last step, this mark keeps wakad from starting. */
    if (!marker_write(data, MARKER_SEED, "unfinished", error) ||
        !backup_import(store, image, error))
        return false;
    struct replica_state *state = state_open(store, error);
    bool begun = state && new_incarnation_begin(cli, state, data, fresh, error);
    g_clear_pointer(&state, state_free);
    return begun;
}

/* For a directory that was empty when the command began, and that it has locked. */
static void undo(struct cli *cli, const char *data)
{
    static const char *const names[] = {"data.mdb", "lock.mdb", MARKER_SEED};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        unlink(arena_printf(cli->arena, "%s/%s", data, names[i]));
}

static bool fill_all(struct cli *cli, const struct replica_folder *folders, size_t count,
                     GBytes *image, struct new_incarnation *fresh, GError **error)
{
    g_autoptr(GPtrArray) stores = g_ptr_array_new_with_free_func((GDestroyNotify)store_close);
    bool filled = true;
    for (size_t i = 0; filled && i < count; i++) {
        const char *data = folders[i].settings->data;
        struct store *store =
            store_open(data, credentials_cluster_id(folders[i].credentials), STORE_DURABLE, error);
        if (store)
            g_ptr_array_add(stores, store);
        filled = store && fill(cli, store, data, image, fresh, error);
    }
    for (unsigned i = 0; !filled && i < stores->len; i++)
        undo(cli, folders[i].settings->data);
    return filled;
}

bool run_restore(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *path = arguments->operands[0];
    size_t count = arguments->n_operands - 1;
    struct replica_folder *folders = arena_array(cli->arena, struct replica_folder, count);
    struct new_incarnation fresh = {0};
    if (!read_id_gap(arguments, &fresh.id_gap, error))
        return false;
    int64_t taken_s;
    g_autoptr(GBytes) image = backup_file_read(path, &taken_s, error);
    if (!image)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!replica_folder_open(cli, arguments->operands[i + 1], &folders[i], error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (!check_folder(folders, count, i, error))
            return false;

    fresh.source = backup_source(cli, taken_s);
    fresh.founder = folders[0].settings->founder;
    if (!fill_all(cli, folders, count, image, &fresh, error))
        return fail_within(error, "%s was not restored: ", path);
    if (!backup_has_history(image))
        cli_warn(cli, "%s holds no history, so the cluster begins with none", path);
    cli_print(cli, "Restored %s. Start wakad from each folder, on its host.\n", fresh.source);
    new_incarnation_print(cli, &fresh);
    return true;
}
