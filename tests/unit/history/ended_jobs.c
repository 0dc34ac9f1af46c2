/* The index from jobs to the entries of history, which keeps a query for a job from reading all. */
#include "cmd/lib/history/ended_jobs.h"

#include "cmd/lib/history/series.h"
#include "history.pb-c.h"
#include "proto/base/idioms.h"
#include "proto/job_id.h"
#include "tests/unit/scratch.h"

static struct store *open_store(void)
{
    struct store *store = store_open(scratch_directory(), "history", STORE_SCRATCH, NULL);
    g_assert_nonnull(store);
    return store;
}

static void record_run(struct store *store, uint64_t index, uint64_t job, uint64_t plain_id)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__HistoryRecord record = WAKA__HISTORY_RECORD__INIT;
    Waka__PastRun *run = arena_add(arena, &record, runs);
    run->job = job;
    run->attempt = 1;
    run->spec = arena_message(arena, waka__job_spec);
    run->spec->plain_id = plain_id;
    g_autoptr(GBytes) packed = message_pack(&record);
    local_table_put(store, LOCAL_TABLE_RUNS, (struct local_row){index, 1, binary_of_bytes(packed)});
    Waka__Entry entry = WAKA__ENTRY__INIT;
    entry.follows = store_position(store).effective_index;
    store_apply(store, index, &entry, NULL);
    bookmark_raise(store, BOOKMARK_SEEN, index);
}

/* Such as `3 7-9 12-`. */
static void check_spans(struct store *store, uint64_t id, const char *expected)
{
    g_autoptr(GArray) spans = ended_jobs_spans(store, &id, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < spans->len; i++) {
        struct entry_span span = g_array_index(spans, struct entry_span, i);
        g_string_append_printf(text, "%s%u", i ? " " : "", (unsigned)span.first);
        if (span.last != span.first)
            g_string_append_printf(text, span.last == UINT64_MAX ? "-" : "-%u",
                                   (unsigned)span.last);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void a_job_has_only_its_own_entries_and_those_not_yet_indexed(void)
{
    struct store *store = open_store();
    record_run(store, 1, 5, 0);
    record_run(store, 2, job_member_id(6, 0), 7);
    record_run(store, 3, 5, 0);
    record_run(store, 4, job_member_id(6, 1), 6);
    ended_jobs_extend(store, SIZE_MAX);
    record_run(store, 5, 9, 0);

    check_spans(store, 5, "1 3 5-");
    check_spans(store, 6, "2 4 5-");
    check_spans(store, 7, "2 5-");
    check_spans(store, job_member_id(6, 1), "4 5-");
    check_spans(store, 9, "5-");
    store_close(store);
}

static void a_large_array_has_a_bounded_row_that_loses_no_entry(void)
{
    enum {
        MEMBERS = 1200
    };
    struct store *store = open_store();
    for (uint64_t i = 1; i <= MEMBERS; i++)
        record_run(store, i * i, job_member_id(1, i), 0);
    ended_jobs_extend(store, SIZE_MAX);

    g_autoptr(GArray) spans = ended_jobs_spans(store, &(uint64_t){1}, 1);
    g_assert_cmpuint(spans->len, <, MEMBERS);
    const struct entry_span *span = (const struct entry_span *)spans->data;
    for (uint64_t i = 1; i <= MEMBERS; i++) {
        span += span->last < i * i;
        g_assert_true(span->first <= i * i && i * i <= span->last);
    }
    /* The entries that were joined are the closest ones. */
    g_assert_cmpuint(span->first, ==, span->last);
    store_close(store);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/own-entries", a_job_has_only_its_own_entries_and_those_not_yet_indexed);
    g_test_add_func("/large-array", a_large_array_has_a_bounded_row_that_loses_no_entry);
    return g_test_run();
}
