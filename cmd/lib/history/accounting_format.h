/* The lines of Torque's accounting log. Whatever a user chose is percent-encoded, so it can end
 * neither a value nor a line. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"

/* Collects one entry's lines in `text`. */
struct accounting {
    GString *text;
    const char *cluster_name;
    struct moment moment;
    char stamp[sizeof "MM/DD/YYYY HH:MM:SS"]; /* Made when it is first needed. */
};

void accounting_queued(struct accounting *log, const struct job *job);
void accounting_started(struct accounting *log, const struct job *job);
void accounting_deleted(struct accounting *log, const struct job *job, const Waka__Event *request);
void accounting_aborted(struct accounting *log, const struct job *job);

/* E, or R if it was requeued. `job` is as it was while it ran. */
void accounting_ended(struct accounting *log, const struct job *job, const Waka__PastRun *run);

/* The day of such lines, as the number YYYYMMDD. */
uint64_t accounting_day(ProtobufCBinaryData lines);
