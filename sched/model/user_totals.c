#include "sched/model/user_totals.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/model/model.h"

/* An unpacked description takes about this many times its stored size. */
enum {
    MEMORY_PER_STORED_BYTE = 4
};

struct tallies {
    GHashTable *users, *blobs;
    int64_t bytes; /* Of all users. */
};

struct blob_holder {
    struct user_totals holdings;
    char user[];
};

struct blob {
    unsigned users;
    uint32_t bytes;
    struct blob_holder *payer; /* Or NULL. The bytes keep it from being dropped. */
    char digest[];
};

struct tallies *tallies_new(struct arena *arena)
{
    struct tallies *tallies = arena_array(arena, struct tallies, 1);
    tallies->users = arena_table_full(arena, g_str_hash, g_str_equal, NULL, g_free);
    tallies->blobs = arena_table_full(arena, g_str_hash, g_str_equal, NULL, g_free);
    return tallies;
}

unsigned model_blob_users(const struct model *model, const char *digest)
{
    const struct blob *blob = g_hash_table_lookup(model->tallies->blobs, digest);
    return blob ? blob->users : 0;
}

struct user_totals model_holdings(const struct model *model, const char *user)
{
    const struct blob_holder *holder = g_hash_table_lookup(model->tallies->users, user);
    return holder ? holder->holdings : (struct user_totals){0};
}

int64_t model_job_bytes(const struct model *model)
{
    return model->tallies->bytes;
}

static void charge(struct tallies *tallies, struct blob_holder *holder, int64_t bytes)
{
    holder->holdings.bytes += bytes;
    tallies->bytes += bytes;
}

static struct blob_holder *find_or_add_holder(struct tallies *tallies, const char *user)
{
    struct blob_holder *holder = g_hash_table_lookup(tallies->users, user);
    if (!holder) {
        size_t size = strlen(user) + 1;
        holder = g_malloc0(sizeof *holder + size);
        g_hash_table_insert(tallies->users, memcpy(holder->user, user, size), holder);
    }
    return holder;
}

static void drop_if_empty(struct tallies *tallies, struct blob_holder *holder)
{
    if (!holder->holdings.jobs && !holder->holdings.bytes && !holder->holdings.letters)
        g_hash_table_remove(tallies->users, holder->user);
}

static void use_blob(struct tallies *tallies, const char *digest, uint32_t bytes,
                     struct blob_holder *holder)
{
    struct blob *blob = g_hash_table_lookup(tallies->blobs, digest);
    if (!blob) {
        size_t size = strlen(digest) + 1;
        blob = g_malloc0(sizeof *blob + size);
        g_hash_table_insert(tallies->blobs, memcpy(blob->digest, digest, size), blob);
    }
    blob->users++;
    if (bytes && !blob->payer) {
        blob->payer = holder;
        blob->bytes = bytes;
        charge(tallies, holder, bytes);
    }
}

static void leave_blob(struct tallies *tallies, const char *digest)
{
    struct blob *blob = g_hash_table_lookup(tallies->blobs, digest);
    if (--blob->users)
        return;
    if (blob->payer) {
        charge(tallies, blob->payer, -(int64_t)blob->bytes);
        drop_if_empty(tallies, blob->payer);
    }
    g_hash_table_remove(tallies->blobs, digest);
}

void tallies_count(struct tallies *tallies, const Waka__JobSpec *spec, int change)
{
    struct blob_holder *holder = find_or_add_holder(tallies, spec->user);
    if (change > 0) {
        use_blob(tallies, spec->script_digest, spec->script_bytes, holder);
        use_blob(tallies, spec->environment_digest, spec->environment_bytes, holder);
    } else {
        leave_blob(tallies, spec->script_digest);
        leave_blob(tallies, spec->environment_digest);
    }
    struct user_totals *holdings = &holder->holdings;
    holdings->jobs += change;
    holdings->conditions += change * spec->n_conditions;
    for (size_t i = 0; i < spec->n_conditions; i++)
        holdings->conditions_by_name += *spec->conditions[i]->name ? change : 0;
    size_t stored_bytes = waka__job_spec__get_packed_size(spec);
    size_t bytes = MAX(stored_bytes, message_memory_bytes(spec) / MEMORY_PER_STORED_BYTE);
    charge(tallies, holder, change * (int64_t)(bytes + spec->blob_bytes));
    drop_if_empty(tallies, holder);
}

void tallies_count_queued_member(struct tallies *tallies, const char *user, int change)
{
    find_or_add_holder(tallies, user)->holdings.queued_members += change;
}

void tallies_replace_letter(struct tallies *tallies, const Waka__Letter *old,
                            const Waka__Letter *new)
{
    if (new)
        find_or_add_holder(tallies, new->user)->holdings.letters++;
    if (old) {
        struct blob_holder *holder = find_or_add_holder(tallies, old->user);
        holder->holdings.letters--;
        drop_if_empty(tallies, holder);
    }
}
