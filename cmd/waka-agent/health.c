#include "cmd/waka-agent/health.h"

#include <string.h>
#include <unistd.h>

#include "proto/base/idioms.h"
#include "proto/link/fd_poll.h"

/* The agent does not wait for its children, so a shell turns the exit status into a line. */
static const char wrapper[] =
    "said=$(timeout -k 5 60 \"$0\" 2>&1); status=$?; printf '%s\\n' \"$said\" | grep -a ^ERROR ||"
    " [ $status = 0 ] || echo \"ERROR: status $status: $said\"";

enum {
    FAULT_BYTES_MAX = 512
};

struct health {
    uv_timer_t timer;
    const struct agent_settings *settings;
    health_callback *checked;
    void *data;
    int output_fd;
    struct fd_poll *output; /* NULL between checks. */
};

static void begin_check(uv_timer_t *timer);

static void close_output(struct health *health)
{
    if (!health->output)
        return;
    g_clear_pointer(&health->output, fd_poll_free);
    close(health->output_fd);
}

static void conclude(struct health *health, const char *fault)
{
    g_autofree char *line = g_utf8_make_valid(fault, (gssize)strcspn(fault, "\n"));
    health->checked(health->data, line);
    uv_timer_start(&health->timer, begin_check, health->settings->health_interval_s * 1000, 0);
}

static void on_output(int events, void *data)
{
    struct health *health = data;
    char fault[FAULT_BYTES_MAX] = "";
    if (read(health->output_fd, fault, sizeof fault - 1) < 0)
        return;
    close_output(health);
    conclude(health, fault);
}

static void begin_check(uv_timer_t *timer)
{
    struct health *health = timer->data;
    char *words[] = {"/bin/sh", "-c", (char *)wrapper, health->settings->health_check, NULL};
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes(NULL, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, NULL,
                                  NULL, &health->output_fd, NULL, &error)) {
        conclude(health, error->message);
        return;
    }
    health->output = fd_poll_new(timer->loop, health->output_fd, on_output, health);
    fd_poll_for(health->output, UV_READABLE);
}

struct health *health_start(uv_loop_t *loop, const struct agent_settings *settings,
                            health_callback *checked, void *data)
{
    if (!settings->health_check)
        return NULL;
    struct health *health =
        new_struct(struct health, .settings = settings, .checked = checked, .data = data);
    uv_timer_init(loop, &health->timer);
    health->timer.data = health;
    uv_timer_start(&health->timer, begin_check, 0, 0);
    return health;
}

static void free_health(uv_handle_t *timer)
{
    g_free(timer->data);
}

void health_stop(struct health *health)
{
    close_output(health);
    uv_close((uv_handle_t *)&health->timer, free_health);
}
