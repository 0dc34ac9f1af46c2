/* What passes between a run's supervisor and its step server (cmd/waka-step/), over a socket that
 * keeps messages apart. The server gives the same orders to the process of each step. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The server is started as `waka-step NUMBER`, with the number of the run's next step. */
enum {
    STEP_SETUP_FD = 0, /* A file that holds a StepSetup. */
    STEP_ORDERS_FD = 3,
};

enum step_verb {
    STEP_TAKE_STREAM,
    STEP_SIGNAL,
    STEP_END, /* The run is ending. Any signal is for the tasks on its other nodes. */
};

#define EVERY_STEP UINT32_MAX

struct step_order {
    uint32_t verb;
    uint32_t signal, step;
    uint64_t received_bytes; /* To a step's process, with a stream: as in StepResume. */
};

/* Neither waits. `stream_fd` is -1 where there is none. A failure leaves its cause in errno, which
 * is EPIPE once the other end has closed. */
bool step_order_send(int fd, struct step_order order, int stream_fd);
bool step_order_receive(int fd, struct step_order *order, int *stream_fd);

/* The other way go records: this, and then a StepRecord. The run's file of steps is those in a row.
 */
struct step_record_header {
    uint32_t number;
    uint32_t size;
};

/* Or this, about an interactive job that is held in place of having a session. */
struct step_hold {
    uint32_t mark;       /* STEP_HOLD_MARK. */
    int32_t exit_status; /* The job's, or JOB_IS_HELD. */
};

#define STEP_HOLD_MARK UINT32_MAX
enum {
    JOB_IS_HELD = -1,
    JOB_IS_NOT_HELD = -2,
};

enum {
    STEP_RECORD_BYTES_MAX = 4096,
    /* Later steps run, but leave no record. */
    STEPS_RECORDED_MAX = 40000,
    STEP_FILE_BYTES_MAX = 16 << 20,
};
