#include "cmd/waka-agent/supervisor/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-agent/supervisor/hooks.h"
#include "cmd/waka-agent/supervisor/stream.h"

struct names {
    const char *path, *name, *suffix;
};

static struct names names_of(const struct description *description, enum output output)
{
    bool errors = output == OUTPUT_ERRORS;
    return (struct names){
        field_text(description, errors ? FIELD_ERROR_PATH : FIELD_OUTPUT_PATH),
        field_text(description, errors ? FIELD_ERROR_NAME : FIELD_OUTPUT_NAME),
        field_text(description, errors ? FIELD_ERROR_SUFFIX : FIELD_OUTPUT_SUFFIX),
    };
}

__attribute__((format(printf, 2, 3))) static char *print(char *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, TEXT_BYTES_MAX, format, arguments);
    va_end(arguments);
    return buffer;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : path[strlen(path) - 1] == '/';
}

static char *chosen_path(char *buffer, struct names names, const char *home)
{
    char path[TEXT_BYTES_MAX];
    print(path, "%s%s%s", *names.path == '/' ? "" : home, *names.path == '/' ? "" : "/",
          names.path);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    return is_directory(path) ? print(buffer, "%s%s%s", path, slash, names.name)
                              : print(buffer, "%s%s", path, names.suffix);
}

static char *kept_path(char *buffer, const struct description *description, struct names names)
{
    return print(buffer, "%s/%s", field_text(description, FIELD_KEPT_PATH), names.name);
}

void output_path(char *path, const struct description *description, enum output output,
                 const char *home)
{
    struct names names = names_of(description, output);
    char directory[TEXT_BYTES_MAX];
    chosen_path(path, names, home);
    if (*field_text(description, FIELD_DELIVER) &&
        access(dirname(print(directory, "%s", path)), F_OK) != 0 && errno == ENOENT)
        kept_path(path, description, names);
}

static bool deliver(const struct description *description, enum output output)
{
    struct names names = names_of(description, output);
    char kept[TEXT_BYTES_MAX], target[TEXT_BYTES_MAX];
    if (!*names.path || access(kept_path(kept, description, names), F_OK) != 0)
        return true;
    bool names_directory = names.path[strlen(names.path) - 1] == '/';
    print(target, "%s:%s%s", field_text(description, FIELD_SUBMIT_HOST), names.path,
          names_directory ? names.name : names.suffix);
    const char *words[] = {field_text(description, FIELD_DELIVER), kept, target, NULL};
    return hook_run(words) == 0 && unlink(kept) == 0;
}

bool output_deliver(const struct description *description)
{
    bool delivered = deliver(description, OUTPUT_STANDARD);
    return deliver(description, OUTPUT_ERRORS) && delivered;
}

void output_serve(const struct description *description, const char *home)
{
    static struct packet request;
    stream_send(PACKET_READY, "", 0);
    stream_receive(&request);

    struct names names = names_of(description, OUTPUT_STANDARD);
    char path[TEXT_BYTES_MAX];
    if (access(kept_path(path, description, names), F_OK) != 0)
        chosen_path(path, names, home);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 ||
        lseek(fd, strtoll(request.data, NULL, 10), SEEK_SET) < 0)
        stream_fail(strerror(errno));
    if (!S_ISREG(status.st_mode))
        stream_fail("it is not a file");
    while (stream_forward(fd, PACKET_OUTPUT))
        continue;
    stream_exit(EXIT_SUCCESS);
}
