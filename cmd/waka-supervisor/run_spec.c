#include "cmd/waka-supervisor/run_spec.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "proto/base/exit_status.h"

static bool read_fields(struct run_spec *spec, char *at, size_t left)
{
    for (int i = 0; i < FIELD_COUNT; i++)
        spec->fields[i] = (struct value){"", 0};
    struct field_header header;
    while (left > sizeof header) {
        memcpy(&header, at, sizeof header);
        size_t length = sizeof header + header.size + 1;
        if (length > left || at[length - 1])
            return false;
        if (header.field < FIELD_COUNT)
            spec->fields[header.field] = (struct value){at + sizeof header, header.size};
        at += length;
        left -= length;
    }
    return left == 0;
}

bool run_spec_read(struct run_spec *spec, int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return false;
    spec->mapping_size = (size_t)file.st_size;
    spec->mapping = mmap(NULL, spec->mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (spec->mapping == MAP_FAILED)
        return false;
    if (read_fields(spec, spec->mapping, spec->mapping_size))
        return true;
    run_spec_release(spec);
    return false;
}

void run_spec_release(struct run_spec *spec)
{
    munmap(spec->mapping, spec->mapping_size);
}

void result_set(struct result *result, int exit_status, const char *note_format, ...)
{
    va_list arguments;
    va_start(arguments, note_format);
    vsnprintf(result->note, sizeof result->note, note_format, arguments);
    va_end(arguments);
    result->exit_status = exit_status;
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? RUN_SIGNALLED + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}
