#include "cmd/lib/state/state.h"

#include <inttypes.h>

#include "cmd/lib/history/ended_jobs.h"
#include "cmd/lib/state/pending_request.h"
#include "cmd/lib/state/reply_cache.h"
#include "proto/base/idioms.h"
#include "proto/base/version.h"
#include "sched/config/config.h"
#include "sched/lifecycle/mail_queue.h"
#include "sched/lifecycle/propagate.h"
#include "sched/lifecycle/sister_reports.h"
#include "sched/rules/dispatch.h"

static bool take_row(struct replica_state *state, const Waka__Row *row, record_visitor *observe,
                     GError **error)
{
    const ProtobufCMessageDescriptor *type = model_table_type(row->table);
    if (!type)
        return true;
    struct key key = {row->table, row->number, row->name};
    scoped_message const void *record =
        row->deleted ? NULL : message_unpack(type, row->value.data, row->value.len);
    if (!row->deleted && !record)
        return fail(error, FAILED, "the stored %s %" PRIu64 " '%s' cannot be read",
                    type->short_name, key.number, key.name);
    if (record && key.table == TABLE(JOB_SPEC))
        record = model_share_spec(state->model, record);
    if (observe)
        observe(state->observer, key, record);
    model_apply(state->model, key, record);
    return true;
}

struct loading {
    struct replica_state *state;
    GError *error;
};

static bool load_row(const Waka__Row *row, void *data)
{
    struct loading *loading = data;
    return take_row(loading->state, row, NULL, &loading->error);
}

static bool load_model(struct replica_state *state, GError **error)
{
    g_clear_pointer(&state->model, model_free);
    state->model = model_new();
    struct loading loading = {state};
    for (unsigned i = 0; i < waka__table__descriptor.n_values && !loading.error; i++) {
        Waka__Table table = waka__table__descriptor.values[i].value;
        if (model_table_type(table))
            store_scan(state->store, table, 0, "", load_row, &loading);
    }
    return !loading.error || fail_with(error, loading.error);
}

struct replica_state *state_open(struct store *store, GError **error)
{
    struct replica_state *state = g_new0(struct replica_state, 1);
    state->store = store;
    if (!load_model(state, error))
        g_clear_pointer(&state, state_free);
    return state;
}

void state_free(struct replica_state *state)
{
    model_free(state->model);
    g_clear_pointer(&state->zone, g_time_zone_unref);
    g_free(state->zone_name);
    g_free(state);
}

bool state_restore(struct replica_state *state, const void *image, size_t size, GError **error)
{
    enum store_outcome outcome = store_restore_packed(state->store, image, size, error);
    return outcome == STORE_APPLIED ? load_model(state, error) : outcome != STORE_FAILED;
}

const Waka__Entry *state_unpack_entry(uint64_t index, const void *data, size_t size, GError **error)
{
    return message_unpack(&waka__entry__descriptor, data, size)
               ?: fail_null(error, FAILED, "entry %" PRIu64 " cannot be read", index);
}

const Waka__ConfigVersion *state_unparsed_config(const struct replica_state *state, uint64_t index,
                                                 const Waka__Entry *entry)
{
    const Waka__Row *newest = NULL;
    for (size_t i = 0; i < entry->n_rows; i++)
        if (entry->rows[i]->table == TABLE(CONFIG) && !entry->rows[i]->deleted)
            newest = entry->rows[i];
    if (!newest || index <= store_position(state->store).applied_index)
        return NULL;
    scoped_message const Waka__ConfigVersion *version =
        message_unpack(&waka__config_version__descriptor, newest->value.data, newest->value.len);
    return version && !model_has_parsed(state->model, version) ? message_ref(version) : NULL;
}

bool state_apply_entry(struct replica_state *state, uint64_t index, const Waka__Entry *entry,
                       bool *took_effect, GError **error)
{
    enum store_outcome outcome = store_apply(state->store, index, entry, error);
    *took_effect = outcome == STORE_APPLIED;
    if (!*took_effect)
        return outcome != STORE_FAILED;

    for (size_t i = 0; i < entry->n_rows; i++)
        if (!take_row(state, entry->rows[i], state->on_record, error))
            return false;
    if (state->on_entry)
        state->on_entry(state->observer, index, entry);
    return true;
}

bool state_apply(struct replica_state *state, uint64_t index, const void *data, size_t size,
                 bool *took_effect, GError **error)
{
    scoped_message const Waka__Entry *entry = state_unpack_entry(index, data, size, error);
    return entry && state_apply_entry(state, index, entry, took_effect, error);
}

struct moment state_moment(struct replica_state *state, int64_t now_s)
{
    const struct model *model = state->model;
    const char *name = model->config->time_zone ?: model->cluster->time_zone;
    if (g_strcmp0(name, state->zone_name) != 0) {
        g_free(state->zone_name);
        state->zone_name = g_strdup(name);
        g_clear_pointer(&state->zone, g_time_zone_unref);
        state->zone = g_time_zone_new_identifier(*name ? name : "UTC");
    }
    if (!state->zone) {
        g_warning("this host does not know the time zone %s, so it uses UTC: install tzdata", name);
        state->zone = g_time_zone_new_utc();
    }
    return (struct moment){now_s, state->zone};
}

static GBytes *read_row(void *store, struct key key)
{
    ProtobufCBinaryData value;
    if (!store_get(store, key.table, key.number, key.name, &value))
        return NULL;
    return g_bytes_new(value.data, value.len);
}

static const Waka__Job *find_ended_job(void *store, uint64_t id)
{
    return ended_jobs_find(store, id);
}

struct blob_reader state_blob_reader(const struct replica_state *state)
{
    return (struct blob_reader){read_row, state->store, find_ended_job};
}

struct draft *state_draft(struct replica_state *state, int64_t now_s)
{
    struct draft *draft =
        draft_new(state->model, state_moment(state, now_s), state_blob_reader(state));
    draft->samples = state->samples;
    return draft;
}

void state_found(struct draft *draft, const Waka__Cluster *first)
{
    if (draft->model->cluster->incarnation)
        return;
    Waka__Cluster cluster = *first;
    cluster.incarnation = 1;
    cluster.format = cluster.migrated_format = newest_format;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    draft_event(draft, EVENT_CLUSTER_FOUNDED, cluster.name, "in the time zone %s",
                cluster.time_zone);
}

const Waka__Reply *state_evaluate(struct draft *draft, const Waka__Caller *caller,
                                  const Waka__Request *request)
{
    const struct rule *rule = rule_of(request);
    if (rule && rule->kind == RULE_WRITE)
        return reply_cache_evaluate_once(draft, caller, request);
    return rules_evaluate(draft, caller, request);
}

GBytes *state_seal(struct replica_state *state, struct draft *draft, uint64_t epoch)
{
    sister_reports_settle(draft);
    jobs_settle(draft);
    mail_queue_fill(draft);
    reply_cache_reopen(draft);
    if (!state->keeps_replies)
        reply_cache_expire(draft, state->store);
    GBytes *entry = draft_pack(draft, epoch, store_position(state->store).effective_index);
    draft_free(draft);
    return entry;
}

void state_answer_locally(struct replica_state *state, struct pending_request *pending,
                          int64_t now_s)
{
    struct draft *draft = state_draft(state, now_s);
    pending->reply = rules_evaluate(draft, pending->caller, pending->request);
    pending->index = store_position(state->store).applied_index;
    draft_free(draft);
    pending_answer(pending, pending->reply);
}
