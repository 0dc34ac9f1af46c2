#include "cmd/waka-agent/shell_run.h"

#include <string.h>
#include <unistd.h>

#include "proto/link/fd_poll.h"

enum {
    LINE_BYTES_MAX = 512
};

void shell_run_abandon(struct shell_run *run)
{
    if (!run->output)
        return;
    g_clear_pointer(&run->output, fd_poll_free);
    close(run->output_fd);
}

static void on_output(int events, void *data)
{
    struct shell_run *run = data;
    char text[LINE_BYTES_MAX] = "";
    if (read(run->output_fd, text, sizeof text - 1) < 0)
        return;
    shell_run_abandon(run);
    g_autofree char *line = g_utf8_make_valid(text, (gssize)strcspn(text, "\n"));
    run->done(run->data, line);
}

bool shell_run_start(struct shell_run *run, uv_loop_t *loop, const char *script, GStrv words,
                     shell_run_callback *done, void *data, GError **error)
{
    shell_run_abandon(run);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", "-c", script, NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) line = g_strv_builder_end(builder);
    *run = (struct shell_run){.done = done, .data = data};
    if (!g_spawn_async_with_pipes(NULL, line, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, NULL,
                                  NULL, &run->output_fd, NULL, error))
        return false;
    run->output = fd_poll_new(loop, run->output_fd, on_output, run);
    fd_poll_for(run->output, UV_READABLE);
    return true;
}
