#include <fcntl.h>
#include <lmdb.h>
#include <zlib.h>

#include "store/store.h"
#include "tests/unit/scratch.h"

#define NODES WAKA__TABLE__TABLE_NODE
#define JOBS WAKA__TABLE__TABLE_JOB_SPEC

static const char *scratch;

static struct store *try_open(const char *name, const char *cluster, GError **error)
{
    g_autofree char *directory = g_build_filename(scratch, name, NULL);
    return store_open(directory, cluster, STORE_SCRATCH, error);
}

static struct store *open_store(const char *name)
{
    g_autoptr(GError) error = NULL;
    struct store *store = try_open(name, "ours", &error);
    g_assert_no_error(error);
    return store;
}

static void assert_says(const GError *error, const char *words)
{
    g_assert_nonnull(error);
    if (!strstr(error->message, words))
        g_error("'%s' does not say '%s'", error->message, words);
}

/* A NULL value deletes. */
static Waka__Row row_of(Waka__Table table, uint64_t number, const char *name, const char *value)
{
    Waka__Row row = WAKA__ROW__INIT;
    row.table = table;
    row.number = number;
    row.name = (char *)name;
    row.value = (ProtobufCBinaryData){value ? strlen(value) : 0, (uint8_t *)value};
    row.deleted = !value;
    return row;
}

static enum store_outcome apply(struct store *store, uint64_t index, uint64_t epoch,
                                uint64_t follows, Waka__Row row)
{
    Waka__Entry entry = WAKA__ENTRY__INIT;
    entry.epoch = epoch;
    entry.follows = follows;
    entry.n_rows = 1;
    entry.rows = (Waka__Row *[]){&row};
    return store_apply(store, index, &entry, NULL);
}

static void put(struct store *store, Waka__Table table, uint64_t number, const char *name,
                const char *value)
{
    struct store_position at = store_position(store);
    Waka__Row row = row_of(table, number, name, value);
    g_assert_cmpint(apply(store, at.applied_index + 1, at.epoch, at.effective_index, row), ==,
                    STORE_APPLIED);
}

static bool describe_row(const Waka__Row *row, void *text)
{
    g_string_append_printf(text, "%" G_GUINT64_FORMAT "%s=%.*s ", row->number, row->name,
                           (int)row->value.len, row->value.data);
    return !g_str_equal(row->name, "stop");
}

static void assert_scan(struct store *store, uint64_t number, const char *name, const char *rows)
{
    g_autoptr(GString) text = g_string_new(NULL);
    store_scan(store, NODES, number, name, describe_row, text);
    g_assert_cmpstr(text->str, ==, rows);
}

static GBytes *image_of(struct store *store)
{
    return store_snapshot_finish(store_snapshot_begin(store, NULL));
}

static enum store_outcome restore(struct store *store, GBytes *image, GError **error)
{
    return store_restore(store, g_bytes_get_data(image, NULL), g_bytes_get_size(image), error);
}

static void rows_are_put_replaced_and_deleted(void)
{
    g_autoptr(Store) store = open_store("a");
    ProtobufCBinaryData value;
    put(store, NODES, 0, "n1", "old");
    put(store, NODES, 0, "n1", "new");
    put(store, JOBS, 7, "", "");
    g_assert_true(store_get(store, NODES, 0, "n1", &value));
    g_assert_cmpmem(value.data, value.len, "new", 3);
    g_assert_true(store_get(store, JOBS, 7, NULL, &value));
    g_assert_cmpuint(value.len, ==, 0);
    g_assert_false(store_get(store, JOBS, 0, "n1", &value));
    put(store, NODES, 0, "n1", NULL);
    put(store, NODES, 0, "never there", NULL);
    g_assert_false(store_get(store, NODES, 0, "n1", &value));
}

static void scans_keep_to_order_and_table(void)
{
    g_autoptr(Store) store = open_store("a");
    put(store, NODES, 256, "", "d");
    put(store, NODES, 2, "b", "c");
    put(store, NODES, 2, "ab", "b");
    put(store, NODES, 2, "a", "a");
    put(store, JOBS, 0, "", "other");
    assert_scan(store, 0, NULL, "2a=a 2ab=b 2b=c 256=d ");
    assert_scan(store, 2, "ab", "2ab=b 2b=c 256=d ");
    assert_scan(store, 257, NULL, "");
    put(store, NODES, 2, "stop", "");
    assert_scan(store, 2, "b", "2b=c 2stop= ");
}

static void stale_entries_do_nothing(void)
{
    static const struct {
        uint64_t index, epoch, follows;
        enum store_outcome outcome;
    } steps[] = {
        {3, 2, 0, STORE_APPLIED}, {3, 2, 3, STORE_SKIPPED}, {4, 2, 0, STORE_VOID},
        {4, 2, 3, STORE_SKIPPED}, {5, 2, 4, STORE_VOID},    {6, 1, 3, STORE_VOID},
        {8, 3, 3, STORE_APPLIED},
    };
    g_autoptr(Store) store = open_store("a");
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        Waka__Row row = row_of(NODES, i, "", "");
        g_assert_cmpint(apply(store, steps[i].index, steps[i].epoch, steps[i].follows, row), ==,
                        steps[i].outcome);
    }
    assert_scan(store, 0, NULL, "0= 6= ");
}

static void a_name_past_the_limit_voids_its_entry(void)
{
    g_autoptr(Store) store = open_store("a");
    g_autofree char *name = g_strnfill(STORE_NAME_MAX + 1, 'x');
    ProtobufCBinaryData value;
    put(store, NODES, 0, name + 1, "fits");
    g_assert_cmpint(apply(store, 2, 0, 1, row_of(NODES, 0, name, "")), ==, STORE_VOID);
    g_assert_true(store_get(store, NODES, 0, name + 1, &value));
    g_assert_false(store_get(store, NODES, 0, name, &value));
}

static void rows_and_position_are_lost_together(void)
{
    struct store *store = open_store("a");
    apply(store, 5, 2, 0, row_of(NODES, 1, "", "kept"));
    apply(store, 6, 2, 0, row_of(NODES, 2, "", "void"));
    g_assert_true(store_sync(store, NULL));
    put(store, NODES, 3, "", "lost");
    store_close(store);

    g_autoptr(Store) reopened = open_store("a");
    struct store_position position = store_position(reopened), expected = {6, 5, 2};
    g_assert_cmpmem(&position, sizeof position, &expected, sizeof expected);
    assert_scan(reopened, 0, NULL, "1=kept ");
}

static void *finish_snapshot(void *snapshot)
{
    return store_snapshot_finish(snapshot);
}

static void a_snapshot_holds_its_moment_and_replaces_everything(void)
{
    g_autoptr(Store) from = open_store("a");
    g_autoptr(Store) to = open_store("b");
    put(to, NODES, 9, "", "old");
    put(from, NODES, 1, "x", "one");
    put(from, NODES, 2, "", "");
    struct store_snapshot *snapshot = store_snapshot_begin(from, NULL);
    put(from, NODES, 1, "x", "later");
    g_assert_true(store_sync(from, NULL));
    g_autoptr(GBytes) image = g_thread_join(g_thread_new("snapshot", finish_snapshot, snapshot));

    g_assert_cmpint(restore(from, image, NULL), ==, STORE_SKIPPED);
    g_assert_cmpint(restore(to, image, NULL), ==, STORE_APPLIED);
    g_assert_cmpint(restore(to, image, NULL), ==, STORE_SKIPPED);
    assert_scan(to, 0, NULL, "1x=one 2= ");
    g_autoptr(GBytes) again = image_of(to);
    g_assert_true(g_bytes_equal(image, again));
}

static void a_snapshot_outlasts_a_restore(void)
{
    g_autoptr(Store) from = open_store("a");
    g_autoptr(Store) to = open_store("b");
    put(to, NODES, 9, "", "old");
    put(from, NODES, 1, "", "one");
    put(from, NODES, 2, "", "two");
    g_autoptr(GBytes) newer = image_of(from);
    g_autoptr(GBytes) before = image_of(to);
    struct store_snapshot *snapshot = store_snapshot_begin(to, NULL);
    g_assert_cmpint(restore(to, newer, NULL), ==, STORE_APPLIED);
    g_autoptr(GBytes) after = store_snapshot_finish(snapshot);
    g_assert_true(g_bytes_equal(before, after));
}

static void a_packed_snapshot_is_small_and_restores_only_whole(void)
{
    g_autoptr(Store) from = open_store("a");
    g_autoptr(Store) to = open_store("b");
    g_autofree char *value = g_strnfill(100000, 'v');
    for (unsigned number = 0; number < 20; number++)
        put(from, NODES, number, "", value);
    g_autoptr(GBytes) image = image_of(from);
    size_t size = 0;
    g_autofree void *packed =
        g_bytes_unref_to_data(store_snapshot_pack(store_snapshot_begin(from, NULL)), &size);
    g_assert_cmpuint(size, <, g_bytes_get_size(image) / 10);

    g_assert_cmpint(store_restore_packed(to, packed, size / 2, NULL), ==, STORE_FAILED);
    g_assert_cmpint(store_restore_packed(to, value, 100, NULL), ==, STORE_FAILED);
    g_assert_cmpint(store_restore_packed(to, packed, size, NULL), ==, STORE_APPLIED);
    g_autoptr(GBytes) again = image_of(to);
    g_assert_true(g_bytes_equal(image, again));
}

static void a_damaged_snapshot_changes_nothing(void)
{
    g_autoptr(Store) from = open_store("a");
    g_autoptr(Store) to = open_store("b");
    put(to, NODES, 9, "", "old");
    put(from, NODES, 1, "", "one");
    put(from, NODES, 2, "", "two");
    size_t size = 0;
    g_autofree uint8_t *image = g_bytes_unref_to_data(image_of(from), &size);
    for (size_t i = 0; i < size; i++) {
        g_assert_cmpint(store_restore(to, image, i, NULL), ==, STORE_FAILED);
        g_autoptr(GError) error = NULL;
        image[i] ^= 1;
        g_assert_cmpint(store_restore(to, image, size, &error), ==, STORE_FAILED);
        assert_says(error, "damaged");
        image[i] ^= 1;
    }
    /* The last row is cut short, under a checksum that is right. */
    uint64_t checksum = GUINT64_TO_BE(crc32_z(0, image, size - 9));
    memcpy(image + size - 9, &checksum, sizeof checksum);
    g_assert_cmpint(store_restore(to, image, size - 1, NULL), ==, STORE_FAILED);
    assert_scan(to, 0, NULL, "9=old ");
}

static void another_clusters_data_is_refused(void)
{
    struct store *theirs = try_open("a", "theirs", NULL);
    put(theirs, NODES, 1, "", "");
    g_autoptr(GBytes) image = image_of(theirs);
    store_close(theirs);

    g_autoptr(GError) error = NULL;
    g_assert_null(try_open("a", "ours", &error));
    assert_says(error, "another cluster (theirs, not ours)");
    g_clear_error(&error);
    g_autoptr(Store) ours = open_store("b");
    g_assert_cmpint(restore(ours, image, &error), ==, STORE_FAILED);
    assert_says(error, "another cluster");
}

static void a_directory_in_use_is_refused(void)
{
    struct store *first = open_store("a");
    g_autoptr(GError) error = NULL;
    g_assert_null(try_open("a", "ours", &error));
    assert_says(error, "another process is using it");
    store_close(first);
    store_close(open_store("a"));
}

static void a_newer_format_is_refused(void)
{
    store_close(open_store("a"));
    g_autofree char *directory = g_build_filename(scratch, "a", NULL);
    MDB_env *env = NULL;
    MDB_txn *txn = NULL;
    MDB_dbi meta = 0;
    g_assert_false(mdb_env_create(&env) || mdb_env_set_maxdbs(env, 1) ||
                   mdb_env_open(env, directory, 0, 0600) || mdb_txn_begin(env, NULL, 0, &txn) ||
                   mdb_dbi_open(txn, "meta", 0, &meta) ||
                   mdb_put(txn, meta, &(MDB_val){6, "format"}, &(MDB_val){2, "99"}, 0) ||
                   mdb_txn_commit(txn));
    mdb_env_close(env);

    g_autoptr(GError) error = NULL;
    g_assert_null(try_open("a", "ours", &error));
    assert_says(error, "format 99, newer");
}

static void no_descriptor_survives_exec(void)
{
    bool inherited[64];
    for (int fd = 0; fd < (int)G_N_ELEMENTS(inherited); fd++)
        inherited[fd] = fcntl(fd, F_GETFD) == 0;
    struct store *store = open_store("a");
    for (int fd = 0; fd < (int)G_N_ELEMENTS(inherited); fd++)
        g_assert_cmpint(fcntl(fd, F_GETFD) == 0, ==, inherited[fd]);
    store_close(store);
}

static void run_in_scratch(const void *test)
{
    scratch = scratch_directory();
    ((GTestFunc)test)();
}

#define ADD(test) g_test_add_data_func("/store/" #test, test, run_in_scratch)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(rows_are_put_replaced_and_deleted);
    ADD(scans_keep_to_order_and_table);
    ADD(stale_entries_do_nothing);
    ADD(a_name_past_the_limit_voids_its_entry);
    ADD(rows_and_position_are_lost_together);
    ADD(a_snapshot_holds_its_moment_and_replaces_everything);
    ADD(a_snapshot_outlasts_a_restore);
    ADD(a_packed_snapshot_is_small_and_restores_only_whole);
    ADD(a_damaged_snapshot_changes_nothing);
    ADD(another_clusters_data_is_refused);
    ADD(a_directory_in_use_is_refused);
    ADD(a_newer_format_is_refused);
    ADD(no_descriptor_survives_exec);
    return g_test_run();
}
