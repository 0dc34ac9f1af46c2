#include "cmd/waka-agent/step_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cmd/waka-supervisor/step_orders.h"
#include "proto/base/idioms.h"

enum {
    BATCH_STEPS_MAX = 1000,
    BATCH_BYTES_MAX = 128 << 10, /* Of one run. */
};

/* The job's owner may have written it, so it is believed only about that run. */
static void add_record(struct run_id run, const Waka__StepRecord *record, size_t runs_first,
                       struct arena *arena, Waka__ReportRuns *reports)
{
    if (!record || record->job != run.job || record->attempt != run.attempt ||
        record->number >= STEPS_RECORDED_MAX)
        return;
    size_t at = reports->n_steps;
    while (at > runs_first && reports->steps[at - 1]->number != record->number)
        at--;
    if (at > runs_first)
        reports->steps[at - 1] = (Waka__StepRecord *)record;
    else
        arena_append(arena, reports, steps, (Waka__StepRecord *)record);
}

bool step_file_read(const struct spool *spool, struct run_id run, uint64_t *offset,
                    struct arena *arena, Waka__ReportRuns *reports)
{
    int fd = openat(spool->fd, run_name(run, STEPS_SUFFIX).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    g_autofree char *bytes = g_malloc(BATCH_BYTES_MAX);
    ssize_t size = pread(fd, bytes, BATCH_BYTES_MAX, (off_t)*offset);
    close(fd);
    size_t runs_first = reports->n_steps;
    struct step_record_header header;
    ssize_t at = 0;
    while (size - at >= (ssize_t)sizeof header && reports->n_steps < BATCH_STEPS_MAX) {
        memcpy(&header, bytes + at, sizeof header);
        ssize_t end = at + (ssize_t)sizeof header + header.size;
        if (end > size)
            break;
        const Waka__StepRecord *record =
            message_unpack(&waka__step_record__descriptor, bytes + end - header.size, header.size);
        add_record(run, arena_hold(arena, record), runs_first, arena, reports);
        at = end;
    }
    *offset += at;
    return reports->n_steps == BATCH_STEPS_MAX ||
           (size == BATCH_BYTES_MAX && reports->n_steps > runs_first);
}
