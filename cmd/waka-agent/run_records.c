#include "cmd/waka-agent/run_records.h"

#include <inttypes.h>

#include "proto/message.h"

static char *description_path(const struct spool *spool, struct run_id run)
{
    return g_build_filename(spool->path, run_name(run, DESCRIPTION_SUFFIX).text, NULL);
}

static bool write_description(const struct spool *spool, const Waka__HeldRun *held,
                              GFileSetContentsFlags flags, GError **error)
{
    g_autofree char *path = description_path(spool, (struct run_id){held->job, held->attempt});
    g_autoptr(GBytes) packed = message_pack(held);
    return g_file_set_contents_full(path, g_bytes_get_data(packed, NULL),
                                    (gssize)g_bytes_get_size(packed), flags, 0600, error);
}

const Waka__HeldRun *inventory_read(const struct spool *spool, struct run_id run)
{
    g_autofree char *path = description_path(spool, run);
    g_autofree char *packed = NULL;
    size_t size;
    return g_file_get_contents(path, &packed, &size, NULL) && size
               ? message_unpack(&waka__held_run__descriptor, packed, size)
               : NULL;
}

bool inventory_add(const struct spool *spool, const Waka__RunOrder *order,
                   const struct launch_context *context, int64_t now_s, GError **error)
{
    Waka__HeldRun held = WAKA__HELD_RUN__INIT;
    held.job = order->job;
    held.attempt = order->attempt;
    held.processors = (char *)context->binding.processors;
    held.gpus = (char *)context->binding.gpus;
    held.devices = (char *)context->binding.devices;
    held.cores = context->binding.cores;
    held.is_movable = true;
    held.shares = order->shares;
    held.n_shares = order->n_shares;
    held.addresses = order->addresses;
    held.n_addresses = order->n_addresses;
    held.spec = order->spec;
    held.started_s = now_s;
    return write_description(spool, &held, G_FILE_SET_CONTENTS_NONE, error);
}

/* `processors` is NULL for a suspension. */
static void set_suspension(const struct spool *spool, struct run_id run, const char *processors)
{
    scoped_message const Waka__HeldRun *old = inventory_read(spool, run);
    if (!old || old->suspended == !processors)
        return;
    Waka__HeldRun held = *old;
    held.suspended = !processors;
    held.processors = (char *)processors ?: held.processors;
    g_autoptr(GError) error = NULL;
    if (!write_description(spool, &held, G_FILE_SET_CONTENTS_CONSISTENT, &error))
        g_warning("%s", error->message);
}

void inventory_suspend(const struct spool *spool, struct run_id run)
{
    set_suspension(spool, run, NULL);
}

/* The supervisor's file comes first: an agent that takes over in between still finds the run
 * suspended, and writes both again. */
void inventory_resume(const struct spool *spool, struct run_id run, const char *processors)
{
    g_autofree char *path =
        g_build_filename(spool->path, run_name(run, PROCESSORS_SUFFIX).text, NULL);
    g_autoptr(GError) error = NULL;
    if (*processors && !g_file_set_contents_full(path, processors, -1,
                                                 G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        g_warning("%s", error->message);
    set_suspension(spool, run, processors);
}

Waka__Inventory *inventory_take(const struct spool *spool, struct arena *arena, GError **error)
{
    g_autoptr(GArray) runs = spool_list(spool, error);
    if (!runs)
        return NULL;
    Waka__Inventory *inventory = arena_message(arena, waka__inventory);
    for (unsigned i = 0; i < runs->len; i++) {
        struct run_id run = g_array_index(runs, struct run_id, i);
        const Waka__HeldRun *described =
            arena_keep(arena, inventory_read(spool, run), (GDestroyNotify)message_unref);
        Waka__HeldRun *held = arena_message(arena, waka__held_run);
        if (described)
            *held = *described;
        held->job = run.job;
        held->attempt = run.attempt;
        arena_append(arena, inventory, runs, held);
    }
    return inventory;
}

uint64_t incarnation_load(const struct spool *spool)
{
    g_autofree char *path = g_build_filename(spool->path, "incarnation", NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 10) : 0;
}

bool incarnation_save(const struct spool *spool, uint64_t incarnation, GError **error)
{
    g_autofree char *path = g_build_filename(spool->path, "incarnation", NULL);
    g_autofree char *text = g_strdup_printf("%" PRIu64 "\n", incarnation);
    return g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

const Waka__LeaseTerms *lease_terms_load(const struct spool *spool)
{
    g_autofree char *path = g_build_filename(spool->path, "lease-terms", NULL);
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    return message_unpack(&waka__lease_terms__descriptor, bytes, size);
}

bool lease_terms_save(const struct spool *spool, const Waka__LeaseTerms *terms, GError **error)
{
    g_autofree char *path = g_build_filename(spool->path, "lease-terms", NULL);
    g_autoptr(GBytes) bytes = message_pack(terms);
    return g_file_set_contents_full(
        path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}
