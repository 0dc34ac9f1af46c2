/* The run that the agent described, and its result. The description stays in memory until the
 * process ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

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

static inline enum role_in_job role_of(const struct description *description)
{
    return strtol(field_text(description, FIELD_ROLE), NULL, 10);
}

__attribute__((format(printf, 3, 4))) void result_set(struct result *result, int exit_status,
                                                      const char *note_format, ...);

/* From what wait() gives. */
int exit_status_of(int wait_status);
