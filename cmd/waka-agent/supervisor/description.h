/* The run that the agent described. It stays in memory until the process ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cmd/waka-agent/supervisor/contract.h"

struct value {
    char *text; /* Never NULL, and followed by a NUL. */
    size_t size;
};

struct description {
    struct value fields[FIELD_COUNT];
};

bool description_read(struct description *description, int fd);

static inline char *field_text(const struct description *description, enum field field)
{
    return description->fields[field].text;
}
