#include "sched/resource/kinds.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sched/text/units.h"

/* Steps from one base name to the next, over its types. */
#define for_each_base(base, kinds)                                                                 \
    for (unsigned(base) = KIND_FIRST_GRES; (base) < (kinds)->count;                                \
         (base) += 1 + (kinds)->items[base].type_count)

#define for_each_type(type, kinds, base)                                                           \
    for (unsigned(type) = (base) + 1; (type) <= (base) + (kinds)->items[base].type_count; (type)++)

/* The registry */

struct resource_kinds kinds_begin(struct resource_kind *items)
{
    items[KIND_PROCS] =
        (struct resource_kind){"", .parent = KIND_PROCS, .unit = RESOURCE_PROCESSORS};
    items[KIND_MEMORY_MB] =
        (struct resource_kind){"", .parent = KIND_MEMORY_MB, .unit = RESOURCE_MEGABYTES};
    return (struct resource_kinds){items, KIND_FIRST_GRES};
}

void kinds_add(struct resource_kinds *kinds, const char *name, enum resource_scope scope)
{
    struct resource_kind kind = {name, gres_base_length(name), .unit = RESOURCE_COUNT,
                                 .scope = scope};
    kinds->items[kinds->count++] = kind;
    kind.name_length = strlen(name);
    if (gres_has_type(name))
        kinds->items[kinds->count++] = kind;
}

/* By name, with `:` before any other character, so that nothing parts a base from its types. */
static int compare_kinds(const void *left_kind, const void *right_kind)
{
    const struct resource_kind *left = left_kind, *right = right_kind;
    for (unsigned i = 0; i < MIN(left->name_length, right->name_length); i++) {
        int first = (uint8_t)left->name[i], second = (uint8_t)right->name[i];
        if (first != second)
            return (first == ':' ? 0 : first) - (second == ':' ? 0 : second);
    }
    return (int)left->name_length - (int)right->name_length;
}

void kinds_finish(struct resource_kinds *kinds)
{
    struct resource_kind *items = kinds->items;
    qsort(items + KIND_FIRST_GRES, kinds->count - KIND_FIRST_GRES, sizeof *items, compare_kinds);
    unsigned count = KIND_FIRST_GRES;
    for (unsigned i = KIND_FIRST_GRES; i < kinds->count; i++) {
        if (count > KIND_FIRST_GRES && compare_kinds(&items[count - 1], &items[i]) == 0)
            continue;
        bool is_type = items[i].name_length > gres_base_length(items[i].name);
        items[count] = items[i];
        items[count].parent = is_type ? items[count - 1].parent : count;
        items[items[count].parent].type_count += is_type;
        kinds->has_types |= is_type;
        count++;
    }
    kinds->count = count;
}

static int find_prefix(const struct resource_kinds *kinds, const char *name, size_t length)
{
    const struct resource_kind *found =
        bsearch(&(struct resource_kind){name, length}, kinds->items + KIND_FIRST_GRES,
                kinds->count - KIND_FIRST_GRES, sizeof *found, compare_kinds);
    return found ? (int)(found - kinds->items) : -1;
}

int kinds_find(const struct resource_kinds *kinds, const char *name)
{
    return find_prefix(kinds, name, strlen(name));
}

/* Packing */

static void add_count(int32_t *amount, int kind, uint32_t count)
{
    if (kind >= 0)
        amount[kind] = amount_quantity((uint64_t)amount[kind] + count);
}

bool kinds_pack(const struct resource_kinds *kinds, const Waka__Resources *resources,
                int32_t *amount)
{
    amount_clear(amount + KIND_FIRST_GRES, kinds->count - KIND_FIRST_GRES);
    amount[KIND_PROCS] = amount_quantity(resources->procs);
    amount[KIND_MEMORY_MB] = amount_quantity(resources->memory_mb);
    bool known = true;
    for (size_t i = 0; i < resources->n_gres; i++) {
        const Waka__Gres *gres = resources->gres[i];
        int kind = kinds_find(kinds, gres->name);
        known &= kind >= 0 || gres->count == 0;
        add_count(amount, kind, gres->count);
        if (gres_has_type(gres->name))
            add_count(amount, find_prefix(kinds, gres->name, gres_base_length(gres->name)),
                      gres->count);
    }
    return known;
}

static int64_t sum_of_types(const struct resource_kinds *kinds, unsigned base,
                            const int32_t *amount)
{
    int64_t sum = 0;
    for_each_type (type, kinds, base)
        sum += amount[type];
    return sum;
}

Waka__Resources *kinds_unpack(const struct resource_kinds *kinds, const int32_t *amount,
                              struct arena *arena)
{
    Waka__Resources *resources = arena_message(arena, waka__resources);
    resources->procs = amount[KIND_PROCS];
    resources->memory_mb = amount[KIND_MEMORY_MB];
    for (unsigned place = KIND_FIRST_GRES; place < kinds->count; place++) {
        const struct resource_kind *kind = &kinds->items[place];
        int64_t count = amount[place] - sum_of_types(kinds, place, amount);
        if (count <= 0)
            continue;
        const char *name = kind->name[kind->name_length]
                               ? arena_substring(arena, kind->name, kind->name_length)
                               : kind->name;
        arena_append(arena, resources, gres, gres_new(arena, name, count));
    }
    return resources;
}

static void describe_kind(GString *text, const struct resource_kind *kind, int64_t count)
{
    g_autofree char *size = kind->unit == RESOURCE_MEGABYTES ? size_format(count) : NULL;
    g_string_append(text, text->len ? ", " : "");
    if (size)
        g_string_append_printf(text, "%s of memory", size);
    else if (kind->unit == RESOURCE_PROCESSORS)
        g_string_append_printf(text, "%" PRId64 " processor%s", count, count == 1 ? "" : "s");
    else
        g_string_append_printf(text, "%" PRId64 " %.*s", count, (int)kind->name_length, kind->name);
}

char *kinds_describe(const struct resource_kinds *kinds, const int64_t *totals)
{
    GString *text = g_string_new(NULL);
    for (unsigned place = 0; place < kinds->count; place++) {
        int64_t count = totals[place];
        for_each_type (type, kinds, place)
            count -= totals[type];
        if (count > 0)
            describe_kind(text, &kinds->items[place], count);
    }
    return g_string_free(text, FALSE);
}

/* Types on one node */

void kinds_lower_bases(const struct resource_kinds *kinds, const int32_t *capacity, int32_t *room)
{
    for_each_base (base, kinds)
        if (sum_of_types(kinds, base, capacity) > 0)
            room[base] = (int32_t)MIN(room[base], sum_of_types(kinds, base, room));
}

void kinds_raise_bases(const struct resource_kinds *kinds, int32_t *amount)
{
    for_each_base (base, kinds)
        amount[base] = MAX(amount[base], amount_quantity(sum_of_types(kinds, base, amount)));
}

void kinds_choose_types(const struct resource_kinds *kinds, int32_t *taken, int32_t *left)
{
    for_each_base (base, kinds) {
        int64_t untyped = MAX(taken[base] - sum_of_types(kinds, base, taken), 0);
        for_each_type (type, kinds, base) {
            int32_t count = (int32_t)MIN(untyped, left[type]);
            taken[type] += count;
            left[type] -= count;
            untyped -= count;
        }
    }
}

void kinds_assume_types(const struct resource_kinds *kinds, const int32_t *capacity, int32_t *held)
{
    for_each_base (base, kinds) {
        int32_t unknown = held[base];
        for_each_type (type, kinds, base) {
            held[type] = MIN(held[type], capacity[type]);
            unknown -= held[type];
        }
        for_each_type (type, kinds, base)
            held[type] = MIN(held[type] + MAX(unknown, 0), capacity[type]);
    }
}
