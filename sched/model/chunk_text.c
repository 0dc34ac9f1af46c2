/* A chunk in words. job.h declares it. */
#include "sched/model/split.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

static void add_besides_procs(GString *text, const Waka__Resources *need)
{
    if (need->memory_mb) {
        g_autofree char *memory = size_format(need->memory_mb);
        g_string_append_printf(text, ", %s", memory);
    }
    for (size_t i = 0; i < need->n_gres; i++)
        g_string_append_printf(text, ", %s=%u", need->gres[i]->name, need->gres[i]->count);
}

/* Adds nothing if nothing is needed. */
static void add_need(GString *text, const char *label, const Waka__Resources *need, bool all_procs,
                     bool all_memory)
{
    g_autoptr(GString) list = g_string_new(all_procs ? ", all processors" : "");
    if (need && need->procs)
        g_string_append_printf(list, ", %u processor%s", need->procs, need->procs > 1 ? "s" : "");
    if (all_memory)
        g_string_append(list, ", all memory");
    if (need)
        add_besides_procs(list, need);
    if (list->len)
        g_string_append_printf(text, "; %s:%s", label, list->str + 1);
}

static void add_split(GString *text, const Waka__Split *split)
{
    g_string_append_printf(text, ", %s %u", split->has_unit_per_node ? "one on each of" : "on",
                           split->nodes_min);
    if (!split->nodes_max)
        g_string_append(text, " or more");
    else if (split->nodes_max > split->nodes_min)
        g_string_append_printf(text, " to %u", split->nodes_max);
    g_string_append(text, split->nodes_max == 1 ? " node" : " nodes");
    if (split->units_per_node_max)
        g_string_append_printf(text, ", at most %u on each", split->units_per_node_max);
    if (split->n_included_hosts) {
        g_autofree char *hosts =
            hostlist_compress((const char *const *)split->included_hosts, split->n_included_hosts);
        g_string_append_printf(text, ", including %s", hosts);
    }
    add_need(text, "each node", split->per_node, split->all_procs, split->all_memory);
    g_autofree char *label = g_strdup_printf("%u times in all", split->gpus);
    add_need(text, label, split->gpus ? split->per_gpu : NULL, false, false);
}

char *chunk_text(const Waka__Chunk *chunk)
{
    const Waka__Resources *unit = chunk->unit;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u x %u processor%s", chunk->count, MAX(unit->procs, 1),
                    unit->procs > 1 ? "s" : "");
    add_besides_procs(text, unit);
    for (size_t i = 0; i < chunk->n_features; i++)
        g_string_append_printf(text, ", feature %s", chunk->features[i]);
    if (chunk->tasks)
        g_string_append_printf(text, ", for %u task%s", chunk->tasks, chunk->tasks > 1 ? "s" : "");
    if (chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_APART)
        g_string_append(text, ", a node for each");
    if (*chunk->host)
        g_string_append_printf(text, " on %s", chunk->host);
    if (chunk->host_filter && *chunk->host_filter->allowed)
        g_string_append_printf(text, ", only on %s", chunk->host_filter->allowed);
    if (chunk->host_filter && *chunk->host_filter->excluded)
        g_string_append_printf(text, ", not on %s", chunk->host_filter->excluded);
    if (chunk->split)
        add_split(text, chunk->split);
    return g_string_free(text, false);
}
