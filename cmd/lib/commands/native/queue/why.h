/* Why a job waits and when it should start: asking the leader, and printing its answer. */
#pragma once

#include "cmd/lib/commands/native/queue/queue.h"

struct why_answer {
    const Waka__Job *job;
    const Waka__Explanation *explanation; /* NULL unless it is queued. */
    int64_t start_s;                      /* Past or expected; 0 if unknown. */
};

bool why_fetch(struct cli *cli, const char *operand, struct why_answer *answer, GError **error);

/* For an answer that has no start. */
const char *why_no_start_text(const struct why_answer *answer);

bool why_print_json(struct cli *cli, const struct why_answer *answer);

/* For an answer that has an explanation. */
void why_print(struct cli *cli, const struct why_answer *answer);
