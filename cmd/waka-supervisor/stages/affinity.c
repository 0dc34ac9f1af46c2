/* Binds each process of the run to the processors that the agent chose for it.
 *
 * When the run is moved, a thread that had bound itself to some of them gets those in the same
 * places of the new list. So MPI ranks that had a core each still do. What each had is noted first,
 * because a change of the cgroup's processors may reset it. */
#include <sched.h>

#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

enum {
    PROCESSORS_MAX = PROCESSOR_SETS * CPU_SETSIZE
};

struct processor_list {
    size_t count;
    uint16_t numbers[PROCESSORS_MAX];
};

struct thread_binding {
    pid_t thread;
    cpu_set_t sets[PROCESSOR_SETS];
};

/* Between the two steps of a move. */
static struct processor_list old_list;
static struct thread_binding *bindings;
static size_t binding_count;

static void read_list(const struct run_context *run, struct processor_list *list)
{
    char *text = field_text(run->spec, FIELD_PROCESSORS);
    for (list->count = 0; *text && list->count < PROCESSORS_MAX; list->count++)
        list->numbers[list->count] = strtoul(text + (*text == ','), &text, 10);
}

static bool bind_to_processors(const struct run_context *run, struct result *result)
{
    struct processor_list list;
    read_list(run, &list);
    cpu_set_t sets[PROCESSOR_SETS] = {0};
    for (size_t i = 0; i < list.count; i++)
        CPU_SET_S(list.numbers[i], sizeof sets, sets);
    return !list.count || sched_setaffinity(0, sizeof sets, sets) == 0 ||
           result_fail(result, RUN_RETRY_START, "cannot bind the job: %m");
}

static void note_binding(pid_t thread)
{
    struct thread_binding *grown = reallocarray(bindings, binding_count + 1, sizeof *bindings);
    if (!grown)
        return;
    bindings = grown;
    struct thread_binding *binding = &bindings[binding_count];
    binding->thread = thread;
    binding_count += sched_getaffinity(thread, sizeof binding->sets, binding->sets) == 0;
}

static void note_bindings(const struct run_context *run)
{
    read_list(run, &old_list);
    proctrack_each_thread(note_binding);
}

/* One that had left the run's processors gets them all. */
static void move_thread(const struct thread_binding *old, const struct processor_list *list)
{
    cpu_set_t all[PROCESSOR_SETS] = {0}, own[PROCESSOR_SETS] = {0};
    for (size_t i = 0; i < list->count; i++) {
        CPU_SET_S(list->numbers[i], sizeof all, all);
        if (CPU_ISSET_S(old_list.numbers[i % old_list.count], sizeof old->sets, old->sets))
            CPU_SET_S(list->numbers[i], sizeof own, own);
    }
    sched_setaffinity(old->thread, sizeof own, CPU_COUNT_S(sizeof own, own) ? own : all);
}

static void move_threads(const struct run_context *run)
{
    struct processor_list list;
    read_list(run, &list);
    for (size_t i = 0; i < binding_count && old_list.count; i++)
        move_thread(&bindings[i], &list);
    free(bindings);
    bindings = NULL;
    binding_count = 0;
}

const struct stage affinity_stage = {
    .enter = bind_to_processors, .before_move = note_bindings, .move = move_threads};
