#include "sched/model/draft.h"
#include "proto/message.h"
#include "sched/config/config.h"
#include "sched/rules/config/versions.h"

static struct draft *draft_of(struct model *model)
{
    return draft_new(model, (struct moment){.now_s = 1000}, (struct blob_reader){0});
}

static void put_node(struct draft *draft, const char *name)
{
    Waka__Node node = WAKA__NODE__INIT;
    node.name = (char *)name;
    draft_put(draft, KEY(NODE, 0, name), &node);
}

static void put_spec(struct draft *draft, uint64_t id)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = "ua";
    spec.script_digest = "abc";
    spec.script_bytes = 1000000;
    draft_put(draft, KEY(JOB_SPEC, id, ""), &spec);
}

/* Queued if `node` is NULL. */
static void put_status(struct draft *draft, uint64_t id, const char *node)
{
    Waka__Share share = WAKA__SHARE__INIT;
    Waka__Share *shares[] = {&share};
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    if (node) {
        share.node = (char *)node;
        status.state = WAKA__JOB_STATE__JOB_STATE_RUNNING;
        status.shares = shares;
        status.n_shares = 1;
    }
    draft_put(draft, KEY(JOB_STATUS, id, ""), &status);
}

static void freeing_a_draft_restores_the_model(void)
{
    g_autoptr(Model) model = model_new();
    struct draft *draft = draft_of(model);
    put_node(draft, "n1");
    put_spec(draft, 1);
    put_status(draft, 1, NULL);
    draft_keep(draft);

    draft = draft_of(model);
    put_node(draft, "n0");
    put_status(draft, 1, "n1");
    put_spec(draft, 2);
    put_status(draft, 2, "n1");
    g_assert_cmpuint(model_node(model, "n1")->tenants->len, ==, 2);
    g_assert_cmpuint(model_node(model, "n1")->index, ==, 1);
    g_assert_cmpuint(model_blob_users(model, "abc"), ==, 2);
    draft_free(draft);

    g_assert_null(model_node(model, "n0"));
    g_assert_null(model_job(model, 2));
    g_assert_cmpuint(model_node(model, "n1")->tenants->len, ==, 0);
    g_assert_cmpuint(model_node(model, "n1")->index, ==, 0);
    g_assert_cmpint(g_tree_nnodes(model->queued), ==, 1);
    g_assert_cmpuint(model_blob_users(model, "abc"), ==, 1);
    g_assert_cmpuint(model_holdings(model, "ua").jobs, ==, 1);
}

static void a_script_counts_once_and_until_its_last_job_goes(void)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(Draft) draft = draft_of(model);
    put_spec(draft, 1);
    put_spec(draft, 2);
    g_assert_cmpint(model_holdings(model, "ua").bytes / 1000000, ==, 1);
    draft_delete(draft, KEY(JOB_SPEC, 1, ""));
    g_assert_cmpint(model_holdings(model, "ua").bytes / 1000000, ==, 1);
    draft_delete(draft, KEY(JOB_SPEC, 2, ""));
    g_assert_cmpint(model_holdings(model, "ua").bytes, ==, 0);
}

static void put_version(struct draft *draft, char *text)
{
    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.text = binary_of_string(text);
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    version.files = (Waka__ConfigFile *[]){&file};
    version.n_files = 1;
    config_put_version(draft, &version);
}

static void a_version_is_parsed_once(void)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    struct moment moment = {1000, zone};
    struct draft *draft = draft_new(model, moment, (struct blob_reader){0});
    put_version(draft, "BACKFILLDEPTH 7\n");
    g_autoptr(Config) drafted = config_share(model->config);
    draft_free(draft);
    g_assert_cmpint(model->config->backfill.depth, ==, 0);

    draft = draft_new(model, moment, (struct blob_reader){0});
    put_version(draft, "BACKFILLDEPTH 7\n");
    draft_keep(draft);
    g_autoptr(Model) copy = model_copy(model);
    g_assert_true(model->config == drafted && copy->config == drafted);

    draft = draft_new(copy, moment, (struct blob_reader){0});
    put_version(draft, "BACKFILLDEPTH 8\n");
    g_assert_cmpint(copy->config->backfill.depth, ==, 8);
    draft_free(draft);
    g_assert_true(copy->config == drafted);
}

static void an_entry_has_each_row_once_and_nothing_rewound(void)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(Draft) draft = draft_of(model);
    put_spec(draft, 1);
    put_status(draft, 1, NULL);
    put_status(draft, 1, "n1");
    size_t size_bytes = draft->size_bytes;
    struct draft_mark mark = draft_mark(draft);
    put_status(draft, 1, "n2");
    draft_job_event(draft, EVENT_JOB_STARTED, 1, "on n2");
    draft_rewind(draft, mark);
    g_assert_cmpuint(draft->size_bytes, ==, size_bytes);

    g_autoptr(GBytes) packed = draft_pack(draft, 3, 7);
    scoped_message const Waka__Entry *entry = message_unpack(
        &waka__entry__descriptor, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    g_assert_cmpuint(entry->n_rows, ==, 2);
    g_assert_cmpuint(entry->n_events, ==, 0);
    scoped_message const Waka__JobStatus *status = message_unpack(
        &waka__job_status__descriptor, entry->rows[1]->value.data, entry->rows[1]->value.len);
    g_assert_cmpstr(status->shares[0]->node, ==, "n1");
}

static void rows_may_come_in_any_order(void)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(Draft) draft = draft_of(model);
    put_status(draft, 1, "n10");
    g_assert_null(model_job(model, 1));
    put_spec(draft, 1);
    g_assert_null(model_node(model, "n10"));
    put_node(draft, "n10");
    put_node(draft, "n2");

    g_autoptr(Model) copy = model_copy(model);
    g_assert_cmpstr(model_node_at(copy, 0)->name, ==, "n2");
    g_assert_true(g_array_index(model_node_at(copy, 1)->tenants, struct node_job, 0).job ==
                  model_job(copy, 1));
}

static void a_string_that_is_not_text_is_not_unpacked(void)
{
    scoped_message const Waka__Share *share = message_unpack(&waka__share__descriptor, "\n\1a", 3);
    g_assert_cmpstr(share->node, ==, "a");
    g_assert_null(message_unpack(&waka__share__descriptor, "\n\1\xff", 3));
    g_assert_null(message_unpack(&waka__share__descriptor, "\n\5a", 3));
}

static void a_copy_owes_nothing_to_its_original(void)
{
    /* A JobRequest that lists the ids 7 and 8 of user "ua", with a field 99 of a newer version. */
    static const char packed[] = "\x12\x0c\n\2\7\x08\x12\2ua\x9a\6\1x";
    const Waka__JobRequest *original =
        message_unpack(&waka__job_request__descriptor, packed, sizeof packed - 1);
    scoped_message const Waka__JobRequest *copy = message_copy(original);
    memset((void *)original, 0, message_memory_bytes(original));
    message_unref(original);

    g_autoptr(GBytes) again = message_pack(copy);
    g_assert_cmpmem(g_bytes_get_data(again, NULL), g_bytes_get_size(again), packed,
                    sizeof packed - 1);
}

static const Waka__JobSpec *spec_with(const char *name, const char *list, uint32_t node_count)
{
    Waka__Resources unit = WAKA__RESOURCES__INIT;
    unit.procs = 8;
    Waka__Chunk chunk = WAKA__CHUNK__INIT;
    chunk.count = node_count;
    chunk.unit = &unit;
    Waka__Launch launch = WAKA__LAUNCH__INIT;
    launch.submit_directory = binary_of_string("/home/ua");
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.name = (char *)name;
    spec.resource_list = (char *)list;
    spec.launch = &launch;
    spec.n_chunks = 1;
    spec.chunks = (Waka__Chunk *[]){&chunk};
    return message_copy(&spec);
}

static void a_borrower_shares_what_is_alike_and_outlives_its_lender(void)
{
    g_autofree char *list = g_strnfill(200, 'l');
    const Waka__JobSpec *lender = spec_with("first", list, 1);
    const Waka__JobSpec *original = spec_with("second", list, 2);
    scoped_message const Waka__JobSpec *borrower = message_borrow(original, lender);
    g_assert_true(borrower->resource_list == lender->resource_list);
    g_assert_true(borrower->launch == lender->launch);
    g_assert_true(borrower->chunks[0]->unit == lender->chunks[0]->unit);
    message_unref(lender);
    message_unref(original);

    scoped_message const Waka__JobSpec *expected = spec_with("second", list, 2);
    g_assert_true(message_equal(borrower, expected));
    g_assert_cmpuint(message_memory_bytes(borrower), ==, message_memory_bytes(expected));
}

static void a_large_lender_is_not_held_for_little(void)
{
    g_autofree char *list = g_strnfill(5000, 'l');
    scoped_message const Waka__JobSpec *lender = spec_with("same", list, 1);
    scoped_message const Waka__JobSpec *original = spec_with("same", "", 1);
    g_assert_null(message_borrow(original, lender));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/draft/version", a_version_is_parsed_once);
    g_test_add_func("/draft/script", a_script_counts_once_and_until_its_last_job_goes);
    g_test_add_func("/draft/free", freeing_a_draft_restores_the_model);
    g_test_add_func("/draft/entry", an_entry_has_each_row_once_and_nothing_rewound);
    g_test_add_func("/model/order", rows_may_come_in_any_order);
    g_test_add_func("/message/text", a_string_that_is_not_text_is_not_unpacked);
    g_test_add_func("/message/copy", a_copy_owes_nothing_to_its_original);
    g_test_add_func("/message/borrow", a_borrower_shares_what_is_alike_and_outlives_its_lender);
    g_test_add_func("/message/lender", a_large_lender_is_not_held_for_little);
    return g_test_run();
}
