/* Cancelling, holding, releasing, rerunning and signalling: what every dialect's commands share. */
#pragma once

#include "cmd/lib/commands/native/jobs/select.h"

#define JOB_VERB(name) WAKA__JOB_REQUEST__VERB_##name

struct job_control {
    Waka__JobRequest__VerbCase verb;
    uint32_t holds;
    /* What Maui prints after `job 'ID'`. Its commands also take expressions for ids. */
    const char *announced;
    const char *message;
    int64_t grace_s;
    uint32_t signal;
    bool purge;
    Waka__SignalTarget target; /* Of the signal, with `step`. */
    uint32_t step;
};

/* The request that does it to one job. */
const Waka__Request *control_request(struct cli *cli, struct job_control control,
                                     struct job_choice choice);

/* Does it to the jobs that the operands and -t choose. */
bool control_jobs(struct cli *cli, const struct arguments *arguments, struct job_control control,
                  GError **error);
/* The same, to those of an array of struct job_choice. */
bool control_chosen(struct cli *cli, const GArray *chosen, struct job_control control,
                    GError **error);

/* -u, -s, -b and -a, and the holds that they choose. */
extern const struct option_spec control_hold_options[];
uint32_t control_chosen_holds(const struct arguments *arguments, uint32_t by_default);

/* Sets the verb and the signal, from a number, a name with or without SIG, `suspend` or `resume`.
 */
bool control_read_signal(const char *text, struct job_control *control, GError **error);

/* clang-format off */
#define CONTROL_SIGNAL_OPTION {'s', "signal", "SIGNAL", "a name or number, TERM by default; or suspend or resume (ADMIN2)"}
/* clang-format on */
#define ALL_DETAILS "`all` stands for all your own jobs, and `7[1-9,12]` for members of an array."
#define RUNNING_DETAILS "An array, or a range such as 7[1-4], stands for its members that run."
