#include "cmd/lib/daemon/site_program.h"

#include "proto/base/idioms.h"
#include "proto/link/blocking_call.h"

struct site_program {
    struct blocking_call *call;
    site_program_callback *done;
    void *data;
};

static void *run(const void *line, GError **error)
{
    g_autofree char *output = NULL, *errors = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(line, &output, &errors, &status, error))
        return NULL;
    if (*output || *errors)
        g_message("%s: %.500s%.500s", (const char *)line, g_strchomp(output), g_strchomp(errors));
    return g_spawn_check_wait_status(status, error) ? g_strdup("") : NULL;
}

static void on_ended(void *answer, const GError *error, void *data)
{
    g_autofree struct site_program *program = data;
    g_free(answer);
    program->done(program->data, error);
}

struct site_program *site_program_start(uv_loop_t *loop, const char *const *words, unsigned limit_s,
                                        site_program_callback *done, void *data)
{
    static const struct blocking_call_kind running = {run, on_ended, g_free};
    GString *line = g_string_new(NULL);
    g_string_printf(line, "timeout -s KILL %u", limit_s);
    for (; *words; words++) {
        g_autofree char *quoted = g_shell_quote(*words);
        g_string_append_printf(line, " %s", quoted);
    }
    struct site_program *program = new_struct(struct site_program, .done = done, .data = data);
    program->call = blocking_call_start(loop, &running, g_string_free(line, FALSE), program);
    return program;
}

void site_program_abandon(struct site_program *program)
{
    blocking_call_cancel(program->call);
    g_free(program);
}
