/* A replica that cannot trust its log stops, and leaves the work to the others. */
#pragma once

#include <glib.h>
#include <stdlib.h>

#define fatal(format, ...) (g_printerr(format "\n", ##__VA_ARGS__), _Exit(EXIT_FAILURE))

/* For memory from libraft's allocator, which, unlike GLib's, can return NULL. */
static inline void *allocated(void *memory)
{
    if (!memory)
        fatal("out of memory");
    return memory;
}
