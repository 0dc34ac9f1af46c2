/* Sets one variable in a task's environment, which is as from g_get_environ(). */
#pragma once

#include "proto/base/idioms.h"

G_GNUC_PRINTF(3, 4)
static inline void task_variable_set(char ***environment, const char *name, const char *format, ...)
{
    g_autofree char *value = format_varargs(format);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}
