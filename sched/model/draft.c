#include "sched/model/draft.h"

#include <string.h>

#include "proto/base/idioms.h"

/* What the framing of a row and its key add to an entry. */
enum {
    ROW_OVERHEAD_BYTES = 24
};

/* About how much smaller a record is when packed. Measuring would cost as much as packing. */
enum {
    PACKING_RATIO = 4
};

struct row_change {
    struct key key;
    const void *record; /* For a table that the model holds. It is packed only for an entry. */
    GBytes *value;      /* For the other tables. With neither, the row is deleted. */
    const void *before; /* The model's record, to put back. */
    struct row_change *previous; /* The change to the same row that this one supersedes. */
};

static guint hash_key(const void *data)
{
    const struct key *key = data;
    return g_str_hash(key->name) + (guint)key->number * 31 + key->table;
}

static gboolean keys_equal(const void *left_key, const void *right_key)
{
    const struct key *left = left_key;
    const struct key *right = right_key;
    return left->table == right->table && left->number == right->number &&
           strcmp(left->name, right->name) == 0;
}

static void free_change(void *data)
{
    struct row_change *change = data;
    g_free((char *)change->key.name);
    g_bytes_unref(change->value);
    message_unref(change->record);
    message_unref(change->before);
    g_free(change);
}

struct draft *draft_new(struct model *model, struct moment moment, struct blob_reader blobs)
{
    struct arena *arena = arena_new();
    model->has_draft = true;
    return arena_struct(arena, struct draft, .model = model, .moment = moment, .actor = "",
                        .placing_steps_left = DRAFT_PLACING_STEPS, .arena = arena, .blobs = blobs,
                        .changes = g_ptr_array_new_with_free_func(free_change),
                        .latest = arena_table(arena, hash_key, keys_equal),
                        .events = arena_list(arena), .steps = arena_list(arena));
}

void draft_keep(struct draft *draft)
{
    draft->model->has_draft = false;
    g_ptr_array_unref(draft->changes);
    arena_free(draft->arena);
}

void draft_free(struct draft *draft)
{
    draft_rewind(draft, (struct draft_mark){0});
    draft_keep(draft);
}

static size_t size_of(const struct row_change *change)
{
    if (!change)
        return 0;
    size_t size = ROW_OVERHEAD_BYTES + strlen(change->key.name);
    if (change->record)
        return size + message_memory_bytes(change->record) / PACKING_RATIO;
    return size + (change->value ? g_bytes_get_size(change->value) : 0);
}

/* Takes `value` and `record`. */
static void change_row(struct draft *draft, struct key key, GBytes *value, const void *record)
{
    struct row_change *change = g_new0(struct row_change, 1);
    change->key = (struct key){key.table, key.number, g_strdup(key.name)};
    change->value = value;
    change->record = record;
    change->previous = g_hash_table_lookup(draft->latest, &key);
    g_ptr_array_add(draft->changes, change);
    g_hash_table_replace(draft->latest, &change->key, change);
    draft->size_bytes += size_of(change) - size_of(change->previous);
    if (model_table_type(key.table)) {
        change->before = message_ref(model_record(draft->model, key));
        model_apply(draft->model, change->key, record);
    }
}

void draft_put(struct draft *draft, struct key key, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    g_assert(type == model_table_type(key.table));

    const void *record = message_copy(message);
    g_assert(record);
    change_row(draft, key, NULL, record);
}

void draft_delete(struct draft *draft, struct key key)
{
    change_row(draft, key, NULL, NULL);
}

void draft_put_bytes(struct draft *draft, struct key key, GBytes *value)
{
    g_assert(!model_table_type(key.table));
    change_row(draft, key, g_bytes_ref(value), NULL);
}

GBytes *draft_read_bytes(const struct draft *draft, struct key key)
{
    const struct row_change *change = g_hash_table_lookup(draft->latest, &key);
    if (change)
        return change->value ? g_bytes_ref(change->value) : NULL;
    return draft->blobs.read ? draft->blobs.read(draft->blobs.data, key) : NULL;
}

const Waka__Job *draft_find_ended_job(const struct draft *draft, uint64_t id)
{
    const struct blob_reader *blobs = &draft->blobs;
    return blobs->find_ended_job ? blobs->find_ended_job(blobs->data, id) : NULL;
}

const Waka__Event *draft_event_at(const struct draft *draft, unsigned index)
{
    return index < draft->events->len ? draft->events->pdata[index] : NULL;
}

/* Text may quote a path, which need not be UTF-8. */
void draft_event(struct draft *draft, enum event_kind kind, const char *subject, const char *format,
                 ...)
{
    g_autofree char *text = format_varargs(format);
    Waka__Event *event = arena_message(draft->arena, waka__event);
    event->kind = (char *)event_name(kind);
    event->subject = arena_keep(draft->arena, g_strdup(subject), g_free);
    event->actor = arena_keep(draft->arena, g_strdup(draft->actor), g_free);
    event->privileged = draft->admin_host != NULL;
    event->host = arena_keep(draft->arena, g_strdup(draft->admin_host ?: ""), g_free);
    event->text = arena_keep(draft->arena, g_utf8_make_valid(text, -1), g_free);
    g_ptr_array_add(draft->events, event);
}

void draft_step(struct draft *draft, const Waka__StepRecord *step)
{
    g_ptr_array_add(draft->steps,
                    arena_keep(draft->arena, message_copy(step), (GDestroyNotify)message_unref));
    draft->size_bytes += protobuf_c_message_get_packed_size(&step->base);
}

struct draft_mark draft_mark(const struct draft *draft)
{
    return (struct draft_mark){draft->changes->len, draft->events->len, draft->steps->len};
}

void draft_rewind(struct draft *draft, struct draft_mark mark)
{
    for (unsigned i = draft->changes->len; i-- > mark.changes;) {
        struct row_change *change = g_ptr_array_index(draft->changes, i);
        if (model_table_type(change->key.table))
            model_apply(draft->model, change->key, change->before);
        if (change->previous)
            g_hash_table_replace(draft->latest, &change->previous->key, change->previous);
        else
            g_hash_table_remove(draft->latest, &change->key);
        draft->size_bytes -= size_of(change) - size_of(change->previous);
    }
    draft->changes_seen = MIN(draft->changes_seen, mark.changes);
    g_ptr_array_set_size(draft->changes, (int)mark.changes);
    g_ptr_array_set_size(draft->events, (int)mark.events);
    g_ptr_array_set_size(draft->steps, (int)mark.steps);
}

bool draft_next_transition(struct draft *draft, struct transition *transition)
{
    while (draft->changes_seen < draft->changes->len) {
        const struct row_change *change = g_ptr_array_index(draft->changes, draft->changes_seen++);
        if (change->key.table == TABLE(JOB_STATUS)) {
            *transition = (struct transition){change->key.number, change->before, change->record};
            return true;
        }
    }
    return false;
}

static bool is_latest(const struct draft *draft, const struct row_change *change)
{
    return g_hash_table_lookup(draft->latest, &change->key) == change;
}

void draft_for_each_record(const struct draft *draft, record_visitor *visit, void *data)
{
    for_each_pointer (const struct row_change, change, draft->changes)
        if (model_table_type(change->key.table) && is_latest(draft, change))
            visit(data, change->key, change->record);
}

GBytes *draft_pack(const struct draft *draft, uint64_t epoch, uint64_t follows)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Entry entry = WAKA__ENTRY__INIT;
    entry.epoch = epoch;
    entry.follows = follows;
    entry.time_s = draft->moment.now_s;
    entry.format = draft->model->cluster->format;
    entry.events = (Waka__Event **)draft->events->pdata;
    entry.n_events = draft->events->len;
    entry.steps = (Waka__StepRecord **)draft->steps->pdata;
    entry.n_steps = draft->steps->len;
    for_each_pointer (const struct row_change, change, draft->changes) {
        if (!is_latest(draft, change))
            continue;
        GBytes *value = change->value;
        if (change->record)
            value = arena_keep(arena, message_pack(change->record), (GDestroyNotify)g_bytes_unref);
        Waka__Row *row = arena_add(arena, &entry, rows);
        row->table = change->key.table;
        row->number = change->key.number;
        row->name = (char *)change->key.name;
        row->deleted = !value;
        if (value)
            row->value = binary_of_bytes(value);
    }
    return message_pack(&entry);
}
