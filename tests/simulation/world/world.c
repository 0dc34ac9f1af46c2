#include "tests/simulation/world/world.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* A program that stays busy without waiting for anything would stop the clock. */
    EVENTS_PER_MS_MAX = 100000
};

struct event {
    int64_t at_ms;
    unsigned lane;
    uint64_t sequence;
    struct host *host;
    void (*run)(void *data);
    void *data;
};

struct world world;

static GPtrArray *agenda; /* The next event is last. */
static uint64_t last_sequence, main_stream;
static unsigned events_this_ms;

/* The product's clocks. These definitions take the place of GLib's. */

gint64 g_get_real_time(void)
{
    return (WORLD_BEGINS_S * 1000 + world.now_ms + world.here->clock_offset_ms) * 1000;
}

gint64 g_get_monotonic_time(void)
{
    return world.now_ms * 1000;
}

/* Chance */

/* SplitMix64: its whole state is a number, so every connection can have a stream of its own. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

int64_t roll(uint64_t *stream, int64_t low, int64_t high)
{
    *stream += UINT64_C(0x9e3779b97f4a7c15);
    return low + (int64_t)(scramble(*stream) % (uint64_t)(high - low + 1));
}

int64_t draw(int64_t low, int64_t high)
{
    return roll(&main_stream, low, high);
}

void world_digest(uint64_t value)
{
    world.digest = scramble(world.digest + value);
}

/* Words */

static void say(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    printf("%8.3f %-5s %s\n", world.now_ms / 1000.0, world.here->name, text);
    fflush(stdout);
}

void trace_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void breach(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

static void take_log(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
    /* Faults may set a clock wrong, and may destroy every replica that saw some entry. */
    if (g_str_has_prefix(message, "history: no replica has"))
        world.history_is_lost = true;
    else if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING) &&
             !g_str_has_prefix(message, "the clock of replica"))
        breach("the product warns: %s", message);
    trace("%s", message);
}

/* Events */

static bool comes_before(const struct event *left, const struct event *right)
{
    if (left->at_ms != right->at_ms)
        return left->at_ms < right->at_ms;
    return left->lane != right->lane ? left->lane < right->lane : left->sequence < right->sequence;
}

static void enter(struct event *event)
{
    unsigned place = agenda->len;
    g_ptr_array_add(agenda, NULL);
    for (; place > 0 && comes_before(agenda->pdata[place - 1], event); place--)
        agenda->pdata[place] = agenda->pdata[place - 1];
    agenda->pdata[place] = event;
}

struct event *later_in_lane(struct host *host, int64_t delay_ms, unsigned lane,
                            void (*run)(void *data), void *data)
{
    struct event *event = g_new(struct event, 1);
    *event =
        (struct event){world.now_ms + MAX(delay_ms, 0), lane, ++last_sequence, host, run, data};
    enter(event);
    return event;
}

struct event *later(struct host *host, int64_t delay_ms, void (*run)(void *data), void *data)
{
    return later_in_lane(host, delay_ms, 0, run, data);
}

void event_cancel(struct event **event)
{
    if (*event)
        g_ptr_array_remove(agenda, *event);
    g_clear_pointer(event, g_free);
}

static void take_turn(void *data)
{
    struct host *host = data;
    host->turn_is_due = false;
    if (host->turn)
        host->turn(host);
}

void host_wake(struct host *host)
{
    if (host->turn && !host->turn_is_due) {
        host->turn_is_due = true;
        later_in_lane(host, 0, UINT_MAX - host->number, take_turn, host);
    }
}

bool world_step(void)
{
    if (!agenda->len)
        return false;
    struct event *event = g_ptr_array_steal_index(agenda, agenda->len - 1);
    events_this_ms = event->at_ms == world.now_ms ? events_this_ms + 1 : 0;
    world.now_ms = event->at_ms;
    struct host *host = event->host;
    if (host && in_force(host->paused_until_ms)) {
        event->at_ms = host->paused_until_ms;
        enter(event);
        return true;
    }
    world.here = host ?: &world.hosts[USERS_HOST];
    if (events_this_ms > EVENTS_PER_MS_MAX)
        breach("it spins without waiting for anything");
    world_digest(world.now_ms * HOSTS + world.here->number);
    event->run(event->data);
    if (host && event->run != take_turn)
        host_wake(host);
    g_free(event);
    return true;
}

/* Hosts */

void host_kill(struct host *host)
{
    if (!host->up)
        return;
    trace("%s dies", host->name);
    host->up = false;
    host->paused_until_ms = 0;
    memset(host->fuses, 0, sizeof host->fuses);
    host->die(host);
}

bool host_may(struct host *host, enum deed deed)
{
    if (host->fuses[deed] && --host->fuses[deed] == 0)
        host_kill(host);
    return host->up;
}

void world_begin(uint64_t seed, const char *directory, bool traces)
{
    world = (struct world){.seed = seed, .now_ms = 1, .directory = directory, .traces = traces};
    main_stream = scramble(seed);
    agenda = g_ptr_array_new();
    for (unsigned i = 0; i < HOSTS; i++) {
        struct host *host = &world.hosts[i];
        host->number = i;
        if (i < FIRST_NODE_HOST)
            g_snprintf(host->name, sizeof host->name, i == USERS_HOST ? "users" : "r%u", i);
        else
            g_snprintf(host->name, sizeof host->name, "n%u", i - FIRST_NODE_HOST + 1);
    }
    world.here = &world.hosts[USERS_HOST];
    world.here->up = true;
    g_log_set_default_handler(take_log, NULL);
}
