/* A library to preload, which moves a process's wall clock and leaves its steady clocks alone.
 *
 * The offset is a 64-bit number of seconds in a file of the folder $WRONG_CLOCKS, which a test may
 * change at any time. The file is named by $WRONG_CLOCK or, for a daemon, like its own folder.
 * It needs no dlsym() and no allocation, so it also works under the sanitizers. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *offset_s;

__attribute__((constructor)) static void map_offset(int argc, char **argv)
{
    const char *folder = getenv("WRONG_CLOCKS");
    int directory = folder ? open(folder, O_RDONLY | O_DIRECTORY) : -1;
    if (directory < 0)
        return;
    int file = openat(directory, getenv("WRONG_CLOCK") ?: basename(argv[argc - 1]), O_RDONLY);
    void *mapped = mmap(NULL, sizeof *offset_s, PROT_READ, MAP_SHARED, file, 0);
    offset_s = mapped == MAP_FAILED ? NULL : mapped;
    close(file);
    close(directory);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && offset_s && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        now->tv_sec += *offset_s;
    return status;
}

int gettimeofday(struct timeval *now, void *zone)
{
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

time_t time(time_t *now)
{
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    return now ? *now = exact.tv_sec : exact.tv_sec;
}
