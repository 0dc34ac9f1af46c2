/* The floor under any scheduler: `spawn COUNT PROGRAM` runs it that often, 64 at a time. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SLOTS = 64
};

int main(int argc, char **argv)
{
    if (argc < 3)
        return EXIT_FAILURE;
    for (long i = 0, count = strtol(argv[1], NULL, 10); i < count; i++) {
        if (i >= SLOTS)
            wait(NULL);
        if (posix_spawn(NULL, argv[2], NULL, NULL, argv + 2, environ) != 0)
            return EXIT_FAILURE;
    }
    while (wait(NULL) > 0)
        continue;
    return EXIT_SUCCESS;
}
