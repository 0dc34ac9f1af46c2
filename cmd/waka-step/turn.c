#include "cmd/waka-step/turn.h"

struct turn_callback {
    void (*ready)(void *data);
    void *data;
};

int64_t turn_now_ms(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

struct turn turn_begin(void)
{
    return (struct turn){g_array_new(false, false, sizeof(GPollFD)),
                         g_array_new(false, false, sizeof(struct turn_callback)), NEVER_MS};
}

void turn_watch(struct turn *turn, int fd, short events, void (*ready)(void *data), void *data)
{
    if (fd < 0)
        return;
    g_array_append_vals(turn->descriptors, &(GPollFD){fd, events}, 1);
    g_array_append_vals(turn->callbacks, &(struct turn_callback){ready, data}, 1);
}

/* Whatever is done then may change what others wait for, so another turn follows at once. */
bool turn_is_due(struct turn *turn, int64_t time_ms)
{
    turn->ends_ms = MIN(turn->ends_ms, time_ms);
    return time_ms <= turn_now_ms();
}

static GPollFD *descriptor_at(const struct turn *turn, unsigned index)
{
    return &g_array_index(turn->descriptors, GPollFD, index);
}

/* They follow the turn's own. */
static void add_sources(struct turn *turn, GMainContext *context)
{
    int timeout_ms;
    g_main_context_acquire(context);
    g_main_context_prepare(context, NULL);
    for (int room = 0, needed = 1; needed != room;) {
        room = needed;
        g_array_set_size(turn->descriptors, turn->callbacks->len + room);
        needed = g_main_context_query(context, G_MAXINT, &timeout_ms,
                                      descriptor_at(turn, turn->callbacks->len), room);
    }
    if (timeout_ms >= 0)
        turn_is_due(turn, turn_now_ms() + timeout_ms);
}

static void dispatch_sources(const struct turn *turn, GMainContext *context)
{
    unsigned own = turn->callbacks->len;
    if (g_main_context_check(context, G_MAXINT, descriptor_at(turn, own),
                             (int)(turn->descriptors->len - own)))
        g_main_context_dispatch(context);
    g_main_context_release(context);
}

void turn_finish(struct turn *turn, GMainContext *context)
{
    if (context)
        add_sources(turn, context);
    int64_t wait_ms = turn->ends_ms - turn_now_ms();
    g_poll(descriptor_at(turn, 0), turn->descriptors->len, (int)CLAMP(wait_ms, 0, G_MAXINT));
    if (context)
        dispatch_sources(turn, context);
    for (unsigned i = 0; i < turn->callbacks->len; i++) {
        struct turn_callback callback = g_array_index(turn->callbacks, struct turn_callback, i);
        if (descriptor_at(turn, i)->revents)
            callback.ready(callback.data);
    }
    turn_drop(turn);
}

void turn_drop(struct turn *turn)
{
    g_array_unref(turn->descriptors);
    g_array_unref(turn->callbacks);
}
