#include "tests/simulation/checks/entry_checks.h"

#include <zlib.h>

#include "cmd/lib/sim/invariants.h"
#include "proto/message.h"
#include "store/store.h"
#include "tests/simulation/checks/runs.h"
#include "tests/simulation/checks/times.h"
#include "tests/simulation/world/tally.h"
#include "tests/simulation/world/world.h"

/* Checksums, of an entry's rows and of every row that there is after it. */
struct chapter {
    bool took_effect;
    uint64_t entry_sum, state_sum;
};

static GArray *chapters; /* By index. */
static GHashTable *sum_of_key;
static uint64_t state_sum;

static struct model *model;
static struct arena *invariants_arena;
static struct invariants *invariants;
static GHashTable *effects;
static GTimeZone *zone;

void entry_checks_begin(void)
{
    chapters = g_array_new(FALSE, TRUE, sizeof(struct chapter));
    g_array_append_val(chapters, ((struct chapter){.took_effect = true}));
    sum_of_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    effects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    model = model_new();
    invariants_arena = arena_new();
    invariants = invariants_new(invariants_arena);
    zone = g_time_zone_new_utc();
}

void entry_checks_end(void)
{
    g_array_unref(chapters);
    g_hash_table_unref(sum_of_key);
    g_hash_table_unref(effects);
    model_free(model);
    arena_free(invariants_arena);
    g_time_zone_unref(zone);
}

const struct model *entry_checks_model(void)
{
    return model;
}

uint64_t entry_checks_index(void)
{
    return chapters->len - 1;
}

const struct effect *entry_checks_effect(const char *name)
{
    return g_hash_table_lookup(effects, name);
}

/* Bytes */

static uint64_t sum_row(const Waka__Row *row)
{
    uint64_t header[] = {row->table, row->number, row->deleted};
    uLong sum = crc32_z(0, (const Bytef *)header, sizeof header);
    sum = crc32_z(sum, (const Bytef *)row->name, strlen(row->name) + 1);
    return row->value.len ? crc32_z(sum, row->value.data, row->value.len) : sum;
}

static uint64_t sum_entry(const Waka__Entry *entry)
{
    uint64_t sum = entry->epoch << 48 ^ entry->follows << 32;
    for (size_t i = 0; i < entry->n_rows; i++)
        sum += sum_row(entry->rows[i]);
    return sum;
}

static void add_to_state(const Waka__Row *row)
{
    char *key = g_strdup_printf("%d %" PRIu64 " %s", row->table, row->number, row->name);
    uint64_t sum = row->deleted ? 0 : sum_row(row);
    state_sum += sum - GPOINTER_TO_SIZE(g_hash_table_lookup(sum_of_key, key));
    g_hash_table_replace(sum_of_key, key, GSIZE_TO_POINTER(sum));
}

static bool add_row(const Waka__Row *row, void *sum)
{
    *(uint64_t *)sum += sum_row(row);
    return true;
}

static void add_record(void *sum, struct key key, const void *record)
{
    g_autoptr(GBytes) bytes = message_pack(record);
    Waka__Row row = {.table = key.table,
                     .number = key.number,
                     .name = (char *)key.name,
                     .value = binary_of_bytes(bytes)};
    add_row(&row, sum);
}

static const struct chapter *chapter_at(uint64_t index)
{
    if (index > entry_checks_index() || !g_array_index(chapters, struct chapter, index).took_effect)
        breach("invariant 2: entry %" PRIu64 " took effect here and not elsewhere", index);
    return &g_array_index(chapters, struct chapter, index);
}

void entry_checks_compare_state(const struct replica_state *state)
{
    uint64_t index = store_position(state->store).effective_index;
    uint64_t modelled_sum = 0, other_sum = 0, model_sum = 0;
    for (unsigned i = 0; i < waka__table__descriptor.n_values; i++) {
        Waka__Table table = waka__table__descriptor.values[i].value;
        store_scan(state->store, table, 0, "", add_row,
                   model_table_type(table) ? &modelled_sum : &other_sum);
    }
    if (modelled_sum + other_sum != chapter_at(index)->state_sum)
        breach("invariant 2: the store at index %" PRIu64 " differs from the others'", index);
    model_for_each_record(state->model, add_record, &model_sum);
    if (index && model_sum != modelled_sum)
        breach("invariant 2: the model at index %" PRIu64 " differs from its store", index);
    tally("stores compared with the history");
}

/* Meaning */

static void see_effect(const char *name, struct effect effect)
{
    if (entry_checks_effect(name))
        breach("invariant 1: the request for %s took effect twice", name);
    g_hash_table_insert(effects, g_strdup(name), g_memdup2(&effect, sizeof effect));
}

static void see_new_record(uint64_t index, struct key key, const void *record)
{
    const Waka__Reservation *reservation = record;
    if (key.table == WAKA__TABLE__TABLE_JOB_SPEC && !job_is_member(key.number))
        see_effect(((const Waka__JobSpec *)record)->name, (struct effect){index, key.number});
    else if (key.table == WAKA__TABLE__TABLE_RESERVATION && !reservation->standing)
        see_effect(reservation->name, (struct effect){index});
}

static void take_row(uint64_t index, const Waka__Row *row)
{
    const ProtobufCMessageDescriptor *type = model_table_type(row->table);
    struct key key = {row->table, row->number, row->name};
    scoped_message const void *record =
        row->deleted ? NULL : message_unpack(type, row->value.data, row->value.len);
    const void *before = model_record(model, key);
    if (record && !before)
        see_new_record(index, key, record);
    if (key.table == WAKA__TABLE__TABLE_JOB_STATUS)
        runs_see_status(key.number, before, record);
    if (key.table == WAKA__TABLE__TABLE_ALLOCATION)
        tally("changes to allocations");
    invariants_see(invariants, model, key, record);
    model_apply(model, key, record);
}

static void take_rows(uint64_t index, const Waka__Entry *entry, bool of_jobs)
{
    for (size_t i = 0; i < entry->n_rows; i++) {
        const Waka__Row *row = entry->rows[i];
        bool is_of_job = row->table == WAKA__TABLE__TABLE_JOB_SPEC ||
                         row->table == WAKA__TABLE__TABLE_JOB_STATUS ||
                         row->table == WAKA__TABLE__TABLE_ALLOCATION;
        if (model_table_type(row->table) && is_of_job == of_jobs)
            take_row(index, row);
    }
    g_autoptr(GError) error = NULL;
    if (!invariants_check(invariants, model, (struct moment){entry->time_s, zone}, true, &error))
        breach("entry %" PRIu64 ": %s", index, error->message);
}

static void hear(const Waka__Event *event)
{
    static const char *const counted[][2] = {
        {"allocation.granted", "grants made"},
        {"allocation.refunded", "refunds made"},
        {"job.altered", "walltimes changed"},
        {"config.applied", "configurations applied"},
        {"job.preempted", "jobs preempted"},
        {"job.requeued", "jobs requeued"},
        {"node.lost", "nodes lost"},
        {"replica.added", "replicas added"},
        {"replica.removed", "replicas removed"},
    };
    trace("  %s %s: %s", event->kind, event->subject, event->text);
    if (strstr(event->text, "agent had gone"))
        tally("runs taken back from a closed connection");
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
        if (g_str_equal(event->kind, counted[i][0]))
            tally(counted[i][1]);
}

/* An entry's plan comes before its requests, so starts are judged by the rules that the entry
 * found: a request after them may rightly lower a limit, or reserve over a job. */
static void add_chapter(uint64_t index, const Waka__Entry *entry)
{
    static uint64_t epoch;
    if (entry->follows != entry_checks_index())
        breach("invariant 1: entry %" PRIu64 " follows %" PRIu64 ", so %" PRIu64 " is lost", index,
               entry->follows, entry_checks_index());
    trace("entry %" PRIu64 " of term %" PRIu64 ", at %+" PRId64 " s", index, entry->epoch,
          entry->time_s - WORLD_BEGINS_S);
    tally("entries");
    if (entry->epoch != epoch)
        tally("leaders");
    epoch = entry->epoch;
    for (size_t i = 0; i < entry->n_events; i++)
        hear(entry->events[i]);
    take_rows(index, entry, true);
    take_rows(index, entry, false);
    runs_check_entry();
    times_check_entry(entry);

    for (size_t i = 0; i < entry->n_rows; i++)
        add_to_state(entry->rows[i]);
    g_array_set_size(chapters, index);
    g_array_append_val(chapters, ((struct chapter){true, sum_entry(entry), state_sum}));
    world_digest(state_sum);
}

void entry_checks_see_entry(uint64_t index, const Waka__Entry *entry)
{
    if (index > entry_checks_index())
        add_chapter(index, entry);
    else if (chapter_at(index)->entry_sum != sum_entry(entry))
        breach("invariant 2: entry %" PRIu64 " differs from the one applied elsewhere", index);
}
