/* The run that the agent described, and its result. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "cmd/waka-supervisor/protocol.h"

struct value {
    char *text; /* Never NULL, and followed by a NUL. */
    size_t size;
};

struct run_spec {
    struct value fields[FIELD_COUNT];
    void *mapping;
    size_t mapping_size;
};

bool run_spec_read(struct run_spec *spec, int fd);
void run_spec_release(struct run_spec *spec);

static inline char *field_text(const struct run_spec *spec, enum field field)
{
    return spec->fields[field].text;
}

static inline long long field_number(const struct run_spec *spec, enum field field)
{
    return strtoll(field_text(spec, field), NULL, 10);
}

static inline enum role_in_job role_of(const struct run_spec *spec)
{
    return field_number(spec, FIELD_ROLE);
}

__attribute__((format(printf, 3, 4))) void result_set(struct result *result, int exit_status,
                                                      const char *note_format, ...);

/* The same, as an expression that is false. */
#define result_fail(...) (result_set(__VA_ARGS__), false)

/* From what wait() gives. */
int exit_status_of(int wait_status);
