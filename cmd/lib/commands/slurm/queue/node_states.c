#include "cmd/lib/commands/slurm/queue/node_states.h"

#include <string.h>

#include "cmd/lib/commands/native/nodes/nodes.h"

/* A node has one of the first four, and any of the rest. */
enum {
    IS_DOWN = 1 << 0,
    IS_IDLE = 1 << 1,
    IS_ALLOCATED = 1 << 2,
    IS_MIXED = 1 << 3,
    IS_DRAINING = 1 << 4,
    IS_DRAINED = 1 << 5,
    IS_SILENT = 1 << 6,
    IS_TO_REBOOT = 1 << 7,
    IS_REBOOTING = 1 << 8,
    IS_POWERING_UP = 1 << 9,
    IS_POWERING_DOWN = 1 << 10,
    IS_POWERED_DOWN = 1 << 11,
};

/* The last that a node has gives its name, and the last that has a mark gives its mark. */
static const struct {
    unsigned bit;
    const char *whole, *code, *name, *mark;
} words[] = {
    {IS_DOWN, "DOWN", "down", "down"},
    {IS_IDLE, "IDLE", "idle", "idle"},
    {IS_ALLOCATED, "ALLOCATED", "alloc", "allocated"},
    {IS_MIXED, "MIXED", "mix", "mixed"},
    {IS_DRAINING, "DRAIN", "drng", "draining"},
    {IS_DRAINED, "DRAIN", "drain", "drained"},
    {IS_SILENT, "NOT_RESPONDING", .mark = "*"},
    {IS_TO_REBOOT, "REBOOT_REQUESTED", .mark = "@"},
    {IS_REBOOTING, "REBOOT_ISSUED", "boot", "reboot", "^"},
    {IS_POWERING_UP, "POWERING_UP", .mark = "#"},
    {IS_POWERING_DOWN, "POWERING_DOWN", .mark = "%"},
    {IS_POWERED_DOWN, "POWERED_DOWN", .mark = "~"},
};

static unsigned bits_of(const Waka__NodeView *view)
{
    const Waka__Node *node = view->node;
    unsigned use = !view->n_tenants ? IS_IDLE : node_is_full(view) ? IS_ALLOCATED : IS_MIXED;
    unsigned drain = !node->offline ? 0 : view->n_tenants && !node->lost ? IS_DRAINING : IS_DRAINED;
    if (node->power && node->power->state < POWER(FAILED))
        return use | drain |
               (node->power->state == POWER(POWERING_DOWN)  ? IS_POWERING_DOWN
                : node->power->state == POWER(POWERED_DOWN) ? IS_POWERED_DOWN
                                                            : IS_POWERING_UP);
    if (node->reboot && node->reboot->stage > REBOOT_STAGE(DRAINING))
        return IS_DOWN | IS_REBOOTING;
    return (node->lost ? IS_DOWN : use) | drain | (node->lost || node->silent ? IS_SILENT : 0) |
           (node->reboot ? IS_TO_REBOOT : 0);
}

struct slurm_node_state slurm_node_state(struct arena *arena, const Waka__NodeView *view)
{
    unsigned bits = bits_of(view);
    const char *code = "", *name = "", *mark = "", *whole = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (!(bits & words[i].bit))
            continue;
        code = words[i].code ?: code;
        name = words[i].name ?: name;
        mark = words[i].mark ?: mark;
        whole = whole ? arena_printf(arena, "%s+%s", whole, words[i].whole) : words[i].whole;
    }
    bool takes_jobs = !(bits & (IS_DOWN | IS_DRAINING | IS_DRAINED));
    const char *note = view->node->note;
    return (struct slurm_node_state){
        arena_printf(arena, "%s%s", code, mark),
        arena_printf(arena, "%s%s", name, mark),
        whole,
        takes_jobs         ? NULL
        : *note            ? note
        : view->node->lost ? "Not responding"
                           : "none",
        takes_jobs,
        !(bits & IS_SILENT),
        bits & IS_DRAINED ? bits ^ (IS_DRAINED | IS_DRAINING) : bits,
    };
}

/* The first that begins with what was typed counts. No node is in those that have no bits. */
static const struct {
    const char *name;
    unsigned bits;
} choices[] = {
    {"all", ~0U},
    {"idle", IS_IDLE},
    {"mixed", IS_MIXED},
    {"allocated", IS_ALLOCATED | IS_MIXED},
    {"down", IS_DOWN},
    {"drain", IS_DRAINING | IS_DRAINED},
    {"drained", IS_DRAINED},
    {"draining", IS_DRAINING},
    {"drng", IS_DRAINING},
    {"no_respond", IS_SILENT},
    {"reboot", IS_TO_REBOOT | IS_REBOOTING},
    {"reboot_issued", IS_REBOOTING},
    {"reboot_requested", IS_TO_REBOOT},
    {"power_down", IS_POWERING_DOWN | IS_POWERED_DOWN},
    {"powered_down", IS_POWERED_DOWN},
    {"powering_down", IS_POWERING_DOWN},
    {"powering_up", IS_POWERING_UP},
    {"cloud"},
    {"completing"},
    {"fail"},
    {"future"},
    {"maint"},
    {"npc"},
    {"perfctrs"},
    {"planned"},
    {"reserved"},
    {"resv"},
    {"unknown"},
};

/* -1 if there is none. */
static int find_choice(const char *word)
{
    for (int i = 0; *word && i < (int)G_N_ELEMENTS(choices); i++)
        if (g_ascii_strncasecmp(word, choices[i].name, strlen(word)) == 0)
            return i;
    return -1;
}

bool slurm_node_states_check(const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(text, ",&", -1);
    for (char **item = items; *item; item++)
        if (find_choice(*item) < 0)
            return fail_usage(error,
                              "Bad state string: \"%s\"; the states include idle, mixed, "
                              "allocated, drain and down",
                              *item);
    return true;
}

bool slurm_node_is_in(const Waka__NodeView *view, const char *text)
{
    bool needs_all = strchr(text, '&');
    g_auto(GStrv) items = g_strsplit_set(text, ",&", -1);
    for (char **item = items; *item; item++)
        if (!(bits_of(view) & choices[find_choice(*item)].bits) == needs_all)
            return !needs_all;
    return needs_all;
}
