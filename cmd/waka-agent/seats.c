#include "cmd/waka-agent/seats.h"

#include <sched.h>

enum kind {
    KIND_PROCESSORS,
    KIND_GPUS,
};

enum {
    NUMBERS_MAX = PROCESSOR_SETS * CPU_SETSIZE,
    LOAD_SUSPENDED = 1,
    LOAD_RUNNING = 1 << 12,
};

struct holder {
    GStrv lists; /* By kind. */
    bool suspended;
};

struct seats {
    GArray *processors;  /* Of unsigned: those that runs may be bound to. */
    GHashTable *holders; /* By run name. */
};

static void free_holder(void *holder)
{
    g_strfreev(((struct holder *)holder)->lists);
    g_free(holder);
}

struct seats *seats_new(bool binds)
{
    struct seats *seats = g_new(struct seats, 1);
    *seats = (struct seats){g_array_new(FALSE, FALSE, sizeof(unsigned)),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_holder)};
    cpu_set_t sets[PROCESSOR_SETS];
    if (binds && sched_getaffinity(0, sizeof sets, sets) == 0)
        for (unsigned number = 0; number < NUMBERS_MAX; number++)
            if (CPU_ISSET_S(number, sizeof sets, sets))
                g_array_append_val(seats->processors, number);
    return seats;
}

void seats_free(struct seats *seats)
{
    g_array_unref(seats->processors);
    g_hash_table_unref(seats->holders);
    g_free(seats);
}

/* How heavily each number is used; to be freed. */
static unsigned *count_loads(const struct seats *seats, enum kind kind)
{
    unsigned *loads = g_new0(unsigned, NUMBERS_MAX);
    GHashTableIter each;
    g_hash_table_iter_init(&each, seats->holders);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct holder *holder = value;
        g_auto(GStrv) numbers = g_strsplit(holder->lists[kind], ",", -1);
        for (char **number = numbers; *number; number++)
            loads[g_ascii_strtoull(*number, NULL, 10) % NUMBERS_MAX] +=
                holder->suspended ? LOAD_SUSPENDED : LOAD_RUNNING;
    }
    return loads;
}

static int compare_loads(const void *left_number, const void *right_number, void *data)
{
    const unsigned *loads = data;
    unsigned left = loads[*(const unsigned *)left_number];
    unsigned right = loads[*(const unsigned *)right_number];
    return (left > right) - (left < right);
}

static char *pick_processors(const struct seats *seats, unsigned count)
{
    if (!seats->processors->len)
        return g_strdup("");
    g_autofree unsigned *loads = count_loads(seats, KIND_PROCESSORS);
    g_autoptr(GArray) order = g_array_copy(seats->processors);
    g_array_sort_with_data(order, compare_loads, loads);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(count, order->len); i++)
        g_string_append_printf(list, "%s%u", i ? "," : "", g_array_index(order, unsigned, i));
    return g_string_free(list, FALSE);
}

static char *pick_gpus(const struct seats *seats, const Waka__Resources *share)
{
    unsigned wanted = 0;
    for (size_t i = 0; i < share->n_gres; i++)
        if (g_str_equal(share->gres[i]->name, "gpus"))
            wanted = share->gres[i]->count;
    g_autofree unsigned *loads = wanted ? count_loads(seats, KIND_GPUS) : NULL;
    GString *list = g_string_new(NULL);
    for (unsigned number = 0; wanted && number < NUMBERS_MAX; number++)
        if (!loads[number]) {
            g_string_append_printf(list, "%s%u", list->len ? "," : "", number);
            wanted--;
        }
    return g_string_free(list, FALSE);
}

struct seat seats_hold(struct seats *seats, struct run_id run, struct seat seat)
{
    struct holder *holder = g_new(struct holder, 1);
    const char *lists[] = {[KIND_PROCESSORS] = seat.processors, [KIND_GPUS] = seat.gpus, NULL};
    *holder = (struct holder){.lists = g_strdupv((char **)lists)};
    g_hash_table_insert(seats->holders, g_strdup(run_name(run, "").text), holder);
    return (struct seat){holder->lists[KIND_PROCESSORS], holder->lists[KIND_GPUS]};
}

struct seat seats_take(struct seats *seats, struct run_id run, const Waka__Resources *share)
{
    g_autofree char *processors = pick_processors(seats, share->procs);
    g_autofree char *gpus = pick_gpus(seats, share);
    return seats_hold(seats, run, (struct seat){processors, gpus});
}

void seats_set_suspended(struct seats *seats, struct run_id run, bool suspended)
{
    struct holder *holder = g_hash_table_lookup(seats->holders, run_name(run, "").text);
    if (holder)
        holder->suspended = suspended;
}

void seats_release(struct seats *seats, struct run_id run)
{
    g_hash_table_remove(seats->holders, run_name(run, "").text);
}
