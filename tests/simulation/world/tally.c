#include "tests/simulation/world/tally.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    COUNTS_MAX = 128
};

static struct count {
    const char *what;
    unsigned long times;
} * counts;

void tally_open(void)
{
    counts = mmap(NULL, COUNTS_MAX * sizeof *counts, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert(counts != MAP_FAILED);
}

void tally(const char *what)
{
    unsigned i = 0;
    while (counts[i].what && !g_str_equal(counts[i].what, what))
        i++;
    g_assert(i + 1 < COUNTS_MAX);
    counts[i].what = what;
    counts[i].times++;
}

static int compare_counts(const void *left, const void *right)
{
    return strcmp(((const struct count *)left)->what, ((const struct count *)right)->what);
}

void tally_print(void)
{
    unsigned length = 0;
    while (counts[length].what)
        length++;
    qsort(counts, length, sizeof *counts, compare_counts);
    for (unsigned i = 0; i < length; i++)
        printf("%10lu  %s\n", counts[i].times, counts[i].what);
}
