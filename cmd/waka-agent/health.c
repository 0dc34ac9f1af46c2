#include "cmd/waka-agent/health.h"

#include "proto/base/idioms.h"

static const char check_script[] =
    "said=$(timeout -k 5 60 \"$0\" \"$@\" 2>&1); status=$?; printf '%s\\n' \"$said\" |"
    " grep -a ^ERROR || [ $status = 0 ] || echo \"ERROR: status $status: $said\"";

/* The shutdown that it has begun may end it with a signal. */
static const char reboot_script[] = "said=$(\"$0\" \"$@\" 2>&1); status=$?; [ $status = 0 ] ||"
                                    " [ $status -gt 128 ] || echo \"status $status: $said\"";

enum {
    /* Past `timeout`, which cannot kill a check that hangs on a file system. */
    CHECK_MS_MAX = 70000,
    /* Looking at the hooks costs little, and somebody is probably mending them. */
    WRONG_HOOK_PAUSE_S = 5,
};

struct health {
    uv_timer_t timer;
    const struct programs *programs;
    shell_run_callback *checked, *reboot_failed;
    void *data;
    struct shell_run check, reboot;
};

static void begin_check(uv_timer_t *timer);

static void conclude(struct health *health, const char *fault, uint64_t pause_s)
{
    uv_timer_start(&health->timer, begin_check, pause_s * 1000, 0);
    health->checked(health->data, fault);
}

static void on_checked(void *data, const char *fault)
{
    struct health *health = data;
    conclude(health, fault, programs_health_interval_s(health->programs));
}

static void on_hung(uv_timer_t *timer)
{
    struct health *health = timer->data;
    shell_run_abandon(&health->check);
    on_checked(health, "ERROR: it hangs, and cannot be killed");
}

static bool check_hook(const struct health *health, enum site_hook hook, GError **error)
{
    g_auto(GStrv) words = programs_find(health->programs, hook, error);
    return words && (!*words || programs_check_interpreter(*words, error));
}

static void begin_check(uv_timer_t *timer)
{
    struct health *health = timer->data;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) check =
        check_hook(health, HOOK_PROLOGUE, &error) && check_hook(health, HOOK_EPILOGUE, &error)
            ? programs_find(health->programs, HOOK_HEALTH_CHECK, &error)
            : NULL;
    if (check && !*check) {
        on_checked(health, "");
    } else if (check && shell_run_start(&health->check, timer->loop, check_script, check,
                                        on_checked, health, &error)) {
        uv_timer_start(timer, on_hung, CHECK_MS_MAX, 0);
    } else {
        g_autofree char *fault = g_utf8_make_valid(error->message, -1);
        conclude(health, fault, WRONG_HOOK_PAUSE_S);
    }
}

void health_check_now(struct health *health)
{
    shell_run_abandon(&health->check);
    uv_timer_start(&health->timer, begin_check, 0, 0);
}

static void on_reboot_program_ended(void *data, const char *fault)
{
    const struct health *health = data;
    if (*fault)
        health->reboot_failed(health->data, fault);
}

bool health_reboot(struct health *health, GError **error)
{
    g_auto(GStrv) words = programs_find(health->programs, HOOK_REBOOT, error);
    if (!words)
        return false;
    if (!*words)
        return fail(error, NOT_FOUND, "it has no REBOOTPROGRAM");
    g_message("rebooting, with %s", *words);
    return shell_run_start(&health->reboot, health->timer.loop, reboot_script, words,
                           on_reboot_program_ended, health, error);
}

struct health *health_start(uv_loop_t *loop, const struct programs *programs,
                            shell_run_callback *checked, shell_run_callback *reboot_failed,
                            void *data)
{
    struct health *health = new_struct(struct health, .programs = programs, .checked = checked,
                                       .reboot_failed = reboot_failed, .data = data);
    uv_timer_init(loop, &health->timer);
    health->timer.data = health;
    health_check_now(health);
    return health;
}

static void free_health(uv_handle_t *timer)
{
    g_free(timer->data);
}

void health_stop(struct health *health)
{
    shell_run_abandon(&health->check);
    shell_run_abandon(&health->reboot);
    uv_close((uv_handle_t *)&health->timer, free_health);
}
