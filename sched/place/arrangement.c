/* A depth-first search for an arrangement of chunks, which finds one whenever there is one.
 *
 * It goes through the nodes in order, and gives each a filling: so many units of each chunk. When
 * what is still wanted cannot fit on the nodes that remain, it goes back and tries the next
 * filling. The problem includes bin packing, so the search has a limit. Three things keep it short:
 *
 *  - Only fillings with no room for one more wanted unit are tried. Any other could take a unit
 * over from a later node, and would then be no worse.
 *  - A state (next node, units still wanted) is tried once, however it was reached.
 *  - Tallies. A tally gives each chunk a weight, and each node a supply: an upper bound on the
 * weight that it can take. A state is given up if the weight wanted exceeds the supply that
 * remains. There is a tally for each kind of resource, and one for each set of chunks. For spread
 * chunks the latter are the condition of Hall's theorem, so the search never goes back more than a
 * node.
 *
 * Example: n1 and n2 have 7 processors free, and the job wants 2 units of 3 (A) and 4 of 2 (B).
 * Chunk by chunk it fits in neither order: A A | B B B leaves out a B, and B B B | B A an A.
 *
 *     n1 takes    still wanted    supply of n2
 *     A A         B B B B         7 processors, and 8 are wanted: try the next filling
 *     A B B       A B B           7 processors, and 7 are wanted: n2 takes them all
 */
#include "sched/place/arrangement.h"

#include "sched/place/memo.h"
#include "sched/resource/amount.h"

enum {
    /* With more chunks than this, the only sets tallied are each chunk, the spread ones, and all.
     */
    ALL_SETS_CHUNKS_MAX = 6,
    STEPS_PER_LOOKUP = 32,
};

struct search {
    const struct arrangement_problem *problem;
    struct arena *arena;
    int64_t *steps_left;
    int32_t *units;  /* By node and chunk. */
    int32_t *wanted; /* By chunk. */
    int64_t wanted_total;
    struct memo *tried;

    unsigned tally_count;
    int32_t *weights;         /* By tally and chunk. */
    const int64_t **supplies; /* By node and tally. */
    int64_t *supply_left;     /* By tally: of the nodes that have no filling yet. */

    /* What is left of the node that is being filled. */
    int32_t *room;
    bool has_unit, has_spread_unit;
};

static bool spend(struct search *search, int64_t steps)
{
    return (*search->steps_left -= steps) >= 0;
}

/* Tallies */

static unsigned set_count(unsigned chunk_count)
{
    return chunk_count <= ALL_SETS_CHUNKS_MAX ? (1U << chunk_count) - 1 : chunk_count + 2;
}

static int32_t weight_of(const struct arrangement_problem *problem, unsigned tally, unsigned chunk)
{
    if (tally < problem->kinds)
        return problem->chunks[chunk].unit[tally];
    unsigned set = tally - problem->kinds;
    if (problem->chunk_count <= ALL_SETS_CHUNKS_MAX)
        return (int32_t)((set + 1) >> chunk & 1);
    if (set < problem->chunk_count)
        return set == chunk;
    return set == problem->chunk_count || problem->chunks[chunk].spread;
}

/* The weight that the node's room of one kind would hold, if all of it went to the chunk that gets
 * most weight out of it. */
static int64_t supply_of_kind(const struct arrangement_problem *problem,
                              const struct arrangement_node *node, const int32_t *weights,
                              unsigned kind)
{
    int64_t supply = 0;
    for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++) {
        int32_t each = problem->chunks[chunk].unit[kind];
        if (!node->most[chunk] || !weights[chunk])
            continue;
        if (!each)
            return INT64_MAX;
        supply = MAX(supply, (int64_t)node->room[kind] * weights[chunk] / each);
    }
    return supply;
}

static int64_t supply_of(const struct arrangement_problem *problem,
                         const struct arrangement_node *node, const int32_t *weights)
{
    int64_t supply = 0, heaviest_single = 0;
    for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++) {
        if (!problem->chunks[chunk].spread && !node->takes_one_unit)
            supply += (int64_t)weights[chunk] * node->most[chunk];
        else if (node->most[chunk])
            heaviest_single = MAX(heaviest_single, weights[chunk]);
    }
    supply += heaviest_single;
    for (unsigned kind = 0; kind < problem->kinds && supply; kind++) {
        int64_t held = supply_of_kind(problem, node, weights, kind);
        supply = MIN(supply, held);
    }
    return supply;
}

/* Nodes that are alike share theirs. */
static const int64_t *supplies_of(struct search *search, struct memo *known,
                                  const struct arrangement_node *node)
{
    const struct arrangement_problem *problem = search->problem;
    for (unsigned kind = 0; kind < problem->kinds; kind++)
        memo_add(known, node->room[kind]);
    for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++)
        memo_add(known, (uint64_t)node->most[chunk] << 1 | node->takes_one_unit);
    void **slot = memo_slot(known);
    if (*slot)
        return *slot;
    int64_t *supplies = *slot = arena_array(search->arena, int64_t, search->tally_count);
    for (unsigned tally = 0; tally < search->tally_count; tally++)
        supplies[tally] = supply_of(problem, node, search->weights + tally * problem->chunk_count);
    spend(search, (int64_t)search->tally_count * problem->chunk_count * problem->kinds);
    return supplies;
}

static void add_supply(struct search *search, unsigned node, int sign)
{
    for (unsigned tally = 0; tally < search->tally_count; tally++)
        search->supply_left[tally] += sign * search->supplies[node][tally];
    spend(search, search->tally_count);
}

/* False if the steps run out. */
static bool make_tallies(struct search *search)
{
    const struct arrangement_problem *problem = search->problem;
    unsigned count = search->tally_count = problem->kinds + set_count(problem->chunk_count);
    if (!spend(search, (int64_t)count * problem->chunk_count))
        return false;
    search->weights = arena_array(search->arena, int32_t, (size_t)count * problem->chunk_count);
    for (unsigned tally = 0; tally < count; tally++)
        for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++)
            search->weights[tally * problem->chunk_count + chunk] =
                weight_of(problem, tally, chunk);

    search->supplies = arena_array(search->arena, const int64_t *, problem->node_count + 1);
    search->supply_left = arena_array(search->arena, int64_t, count);
    struct memo *known = memo_new(search->arena);
    for (unsigned node = 0; node < problem->node_count; node++) {
        search->supplies[node] = supplies_of(search, known, &problem->nodes[node]);
        add_supply(search, node, 1);
        if (!spend(search, STEPS_PER_LOOKUP))
            return false;
    }
    return true;
}

static bool supply_suffices(struct search *search)
{
    const int32_t *weight = search->weights;
    for (unsigned tally = 0; tally < search->tally_count; tally++) {
        int64_t left = search->supply_left[tally];
        for (unsigned chunk = 0; chunk < search->problem->chunk_count && left >= 0; chunk++)
            left -= (int64_t)*weight++ * search->wanted[chunk];
        spend(search, search->problem->chunk_count);
        if (left < 0)
            return false;
    }
    return true;
}

/* Fillings, in order from the most of the first chunk to the least. */

static int32_t *units_on(const struct search *search, unsigned node)
{
    return search->units + (size_t)node * search->problem->chunk_count;
}

static void occupy(struct search *search, const struct arrangement_chunk *chunk, int32_t count)
{
    amount_add(search->room, chunk->unit, -count, search->problem->kinds);
    search->has_unit |= count > 0;
    search->has_spread_unit |= count > 0 && chunk->spread;
}

static void change_units(struct search *search, unsigned node, unsigned chunk, int32_t change)
{
    units_on(search, node)[chunk] += change;
    search->wanted[chunk] -= change;
    search->wanted_total -= change;
}

/* How many more units of a chunk the node that is being filled can take. */
static int32_t spare_units(const struct search *search, unsigned node, unsigned chunk)
{
    const struct arrangement_problem *problem = search->problem;
    int32_t most = problem->nodes[node].most[chunk] - units_on(search, node)[chunk];
    if (problem->nodes[node].takes_one_unit)
        most = MIN(most, !search->has_unit);
    if (problem->chunks[chunk].spread)
        most = MIN(most, !search->has_spread_unit);
    return amount_units(search->room, problem->chunks[chunk].unit, MIN(most, search->wanted[chunk]),
                        problem->kinds);
}

/* Keeps the node's units of the chunks before `first`, and takes all it can of the others. */
static void fill_from(struct search *search, unsigned node, unsigned first)
{
    const struct arrangement_problem *problem = search->problem;
    amount_copy(search->room, problem->nodes[node].room, problem->kinds);
    search->has_unit = search->has_spread_unit = false;
    for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++) {
        if (chunk >= first)
            change_units(search, node, chunk, spare_units(search, node, chunk));
        occupy(search, &problem->chunks[chunk], units_on(search, node)[chunk]);
    }
    spend(search, 2 * (int64_t)problem->chunk_count * problem->kinds);
}

static bool is_full(const struct search *search, unsigned node)
{
    for (unsigned chunk = 0; chunk < search->problem->chunk_count; chunk++)
        if (spare_units(search, node, chunk))
            return false;
    return true;
}

/* False if there is none, and then the node is empty; or if the steps have run out. Under a further
 * condition, less on this node may allow more on another, so then every filling is tried. */
static bool next_filling(struct search *search, unsigned node)
{
    const struct arrangement_problem *problem = search->problem;
    const int32_t *units = units_on(search, node);
    while (*search->steps_left >= 0) {
        unsigned end = problem->chunk_count;
        if (!problem->allows) /* Less of the last chunk makes room for nothing else. */
            change_units(search, node, end - 1, -units[end - 1]);
        while (end > 0 && !units[end - 1])
            end--;
        if (end == 0)
            return false;
        change_units(search, node, end - 1, -1);
        fill_from(search, node, end);
        if (problem->allows || is_full(search, node))
            return true;
    }
    return false;
}

/* The search */

static bool is_new_state(struct search *search, unsigned node)
{
    memo_add(search->tried, node);
    for (unsigned chunk = 0; chunk < search->problem->chunk_count; chunk++)
        memo_add(search->tried, search->wanted[chunk]);
    void **slot = memo_slot(search->tried);
    spend(search, STEPS_PER_LOOKUP + search->problem->chunk_count);
    bool is_new = !*slot;
    *slot = search;
    return is_new;
}

/* Whether the fillings of the nodes before `node` may be part of an arrangement. Under a further
 * condition it matters how a state was reached. */
static bool is_promising(struct search *search, unsigned node)
{
    const struct arrangement_problem *problem = search->problem;
    if (!supply_suffices(search))
        return false;
    return problem->allows ? problem->allows(problem->data, search->units, node)
                           : is_new_state(search, node);
}

static enum arrangement_result run_search(struct search *search)
{
    for (unsigned filled = 0; *search->steps_left >= 0;) {
        if (is_promising(search, filled)) {
            if (search->wanted_total == 0)
                return ARRANGEMENT_FOUND;
            g_assert(filled < search->problem->node_count); /* Or there would be no supply. */
            add_supply(search, filled, -1);
            fill_from(search, filled++, 0);
            continue;
        }
        while (filled > 0 && !next_filling(search, filled - 1))
            add_supply(search, --filled, 1);
        if (filled == 0 && *search->steps_left >= 0)
            return ARRANGEMENT_NONE;
    }
    return ARRANGEMENT_CUT_SHORT;
}

enum arrangement_result arrangement_find(const struct arrangement_problem *problem, int32_t *units,
                                         int64_t *steps_left)
{
    g_autoptr(Arena) arena = arena_new();
    struct search search = {
        .problem = problem,
        .arena = arena,
        .steps_left = steps_left,
        .units = units,
        .wanted = arena_array(arena, int32_t, problem->chunk_count),
        .tried = memo_new(arena),
        .room = arena_array(arena, int32_t, problem->kinds),
    };
    for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++) {
        g_assert(problem->chunks[chunk].unit[KIND_PROCS] > 0);
        search.wanted[chunk] = problem->chunks[chunk].count;
        search.wanted_total += problem->chunks[chunk].count;
    }
    return make_tallies(&search) ? run_search(&search) : ARRANGEMENT_CUT_SHORT;
}
