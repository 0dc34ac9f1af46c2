#include "cmd/wakad/ledger.h"

#include <inttypes.h>

#include "cmd/wakad/history/ended_jobs.h"
#include "cmd/wakad/replies.h"
#include "cmd/wakad/ticket.h"
#include "proto/version.h"
#include "sched/config/config.h"
#include "sched/jobs/outbox.h"
#include "sched/jobs/settle.h"
#include "sched/rules/rules.h"
#include "store/store.h"

/* A user's jobs mostly have the same script, environment, paths and names, which are half of a
 * job's memory. Takes `spec`. */
static const Waka__JobSpec *share_spec(struct ledger *ledger, const Waka__JobSpec *spec)
{
    const Waka__JobSpec **lender =
        &ledger->lenders[g_str_hash(spec->user) % G_N_ELEMENTS(ledger->lenders)];
    const Waka__JobSpec *borrower = *lender ? message_borrow(spec, *lender) : NULL;
    if (borrower) {
        message_unref(spec);
        return borrower;
    }
    message_unref(*lender);
    return *lender = message_ref(spec);
}

static bool take_row(struct ledger *ledger, const Waka__Row *row, record_visitor *observe,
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
    if (record && key.table == WAKA__TABLE__TABLE_JOB_SPEC)
        record = share_spec(ledger, record);
    if (observe)
        observe(ledger->observer, key, record);
    model_apply(ledger->model, key, record);
    return true;
}

struct loading {
    struct ledger *ledger;
    GError *error;
};

static bool load_row(const Waka__Row *row, void *data)
{
    struct loading *loading = data;
    return take_row(loading->ledger, row, NULL, &loading->error);
}

static bool load_model(struct ledger *ledger, GError **error)
{
    g_clear_pointer(&ledger->model, model_free);
    ledger->model = model_new();
    struct loading loading = {ledger};
    for (unsigned i = 0; i < waka__table__descriptor.n_values && !loading.error; i++) {
        Waka__Table table = waka__table__descriptor.values[i].value;
        if (model_table_type(table))
            store_scan(ledger->store, table, 0, "", load_row, &loading);
    }
    if (loading.error)
        g_propagate_error(error, loading.error);
    return !loading.error;
}

struct ledger *ledger_open(struct store *store, GError **error)
{
    struct ledger *ledger = g_new0(struct ledger, 1);
    ledger->store = store;
    if (!load_model(ledger, error))
        g_clear_pointer(&ledger, ledger_free);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    model_free(ledger->model);
    for (size_t i = 0; i < G_N_ELEMENTS(ledger->lenders); i++)
        message_unref(ledger->lenders[i]);
    g_clear_pointer(&ledger->zone, g_time_zone_unref);
    g_free(ledger->zone_name);
    g_free(ledger);
}

bool ledger_restore(struct ledger *ledger, const void *image, size_t size, GError **error)
{
    enum store_outcome outcome = store_restore_packed(ledger->store, image, size, error);
    return outcome == STORE_APPLIED ? load_model(ledger, error) : outcome != STORE_FAILED;
}

static void log_events(const struct ledger *ledger, const Waka__Entry *entry)
{
    for (size_t i = 0; ledger->hear && i < entry->n_events; i++)
        ledger->hear(ledger->observer, entry->events[i]);
}

bool ledger_apply(struct ledger *ledger, uint64_t index, const void *data, size_t size,
                  bool *took_effect, GError **error)
{
    scoped_message const Waka__Entry *entry = message_unpack(&waka__entry__descriptor, data, size);
    if (!entry)
        return fail(error, FAILED, "entry %" PRIu64 " cannot be read", index);
    enum store_outcome outcome = store_apply(ledger->store, index, entry, error);
    *took_effect = outcome == STORE_APPLIED;
    if (!*took_effect)
        return outcome != STORE_FAILED;

    for (size_t i = 0; i < entry->n_rows; i++)
        if (!take_row(ledger, entry->rows[i], ledger->observe, error))
            return false;
    log_events(ledger, entry);
    if (ledger->conclude)
        ledger->conclude(ledger->observer, index, entry);
    return true;
}

struct moment ledger_moment(struct ledger *ledger, int64_t now_s)
{
    const struct model *model = ledger->model;
    const char *name = model->config->time_zone ?: model->cluster->time_zone;
    if (g_strcmp0(name, ledger->zone_name) != 0) {
        g_free(ledger->zone_name);
        ledger->zone_name = g_strdup(name);
        g_clear_pointer(&ledger->zone, g_time_zone_unref);
        ledger->zone = g_time_zone_new_identifier(*name ? name : "UTC");
    }
    if (!ledger->zone) {
        g_warning("this host does not know the time zone %s, so it uses UTC: install tzdata", name);
        ledger->zone = g_time_zone_new_utc();
    }
    return (struct moment){now_s, ledger->zone};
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

struct archive ledger_archive(struct ledger *ledger)
{
    return (struct archive){read_row, ledger->store, find_ended_job};
}

struct draft *ledger_draft(struct ledger *ledger, int64_t now_s)
{
    return draft_new(ledger->model, ledger_moment(ledger, now_s), ledger_archive(ledger));
}

void ledger_found(struct draft *draft, const Waka__Cluster *first)
{
    if (draft->model->cluster->incarnation)
        return;
    Waka__Cluster cluster = *first;
    cluster.incarnation = 1;
    cluster.format = cluster.migrated_format = newest_format;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    draft_event(draft, "cluster.founded", cluster.name, "in the time zone %s", cluster.time_zone);
}

const Waka__Reply *ledger_evaluate(struct draft *draft, const Waka__Caller *caller,
                                   const Waka__Request *request)
{
    const struct rule *rule = rule_of(request);
    if (rule && rule->kind == RULE_WRITE)
        return replies_evaluate_once(draft, caller, request);
    return rules_evaluate(draft, caller, request);
}

GBytes *ledger_seal(struct ledger *ledger, struct draft *draft, uint64_t epoch)
{
    jobs_settle(draft);
    outbox_fill(draft);
    replies_reopen(draft);
    if (!ledger->keeps_replies)
        replies_expire(draft, ledger->store);
    GBytes *entry = draft_pack(draft, epoch, store_position(ledger->store).effective_index);
    draft_free(draft);
    return entry;
}

void ledger_answer_locally(struct ledger *ledger, struct ticket *ticket, int64_t now_s)
{
    struct draft *draft = ledger_draft(ledger, now_s);
    ticket->reply = rules_evaluate(draft, ticket->caller, ticket->request);
    ticket->index = store_position(ledger->store).applied_index;
    draft_free(draft);
    ticket_answer(ticket, ticket->reply);
}
