/* What passes between the agent and a run's supervisor.
 *
 * A supervisor outlives its agent, and so meets later versions of it: add to these formats, but
 * change nothing in them. The supervisor is started as `waka-supervisor JOB.ATTEMPT`, with the
 * descriptors below. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    RUN_SPEC_FD = 0, /* A file of fields. Arguments would show them to every user. */
    CONTROL_FD = 3,  /* The run's FIFO. It has a reader exactly while the supervisor lives. */
    SPOOL_FD = 4,
    STREAM_FD = 3, /* In a process that serves a stream, and has no FIFO. */
};

/* In place of a run's name: send the described output file through STREAM_FD, and exit. */
#define SEND_OUTPUT_ARGUMENT "--send-output"
/* Likewise: remove the folders that a run's record for ssh names, which is given as its
 * description. */
#define CLEAR_UP_ARGUMENT "--clear-up"

/* A run's files in the spool are named JOB.ATTEMPT and one of these. */
#define CONTROL_SUFFIX ".run"
#define RESULT_SUFFIX ".result"
#define SCRIPT_SUFFIX ".script"
#define NODES_SUFFIX ".nodes"
#define TASK_SOCKET_SUFFIX ".door"
#define GPUS_SUFFIX ".gpus"
#define HOSTS_SUFFIX ".hosts"
#define SSH_SUFFIX ".ssh"
#define STEPS_SUFFIX ".steps" /* See step_orders.h. */
/* If it is there when the run resumes, it takes the place of FIELD_PROCESSORS. */
#define PROCESSORS_SUFFIX ".processors"

enum {
    PROCESSOR_SETS = 8 /* So many cpu_set_t hold every processor that Linux can have. */
};

/* Numbers are in decimal. Relative paths start from the owner's home. */
enum field {
    FIELD_USER,
    FIELD_GROUP,
    FIELD_LIMIT_S, /* 0: none. */
    FIELD_KILL_DELAY_S,
    FIELD_SCRIPT,
    FIELD_SCRIPT_PATH,
    FIELD_NODES,
    FIELD_NODES_PATH,
    FIELD_SHELL,
    FIELD_ARGUMENTS,   /* Each ended by a NUL. */
    FIELD_ENVIRONMENT, /* Likewise. Of two with one name, the later counts. */
    FIELD_START_DIRECTORY,
    FIELD_OUTPUT_PATH,
    FIELD_OUTPUT_NAME, /* The file's name, should the path be a directory. */
    FIELD_ERROR_PATH,  /* Empty: the same file as the output. */
    FIELD_ERROR_NAME,
    FIELD_OUTPUT_SUFFIX, /* Added to a path that is not a directory. */
    FIELD_ERROR_SUFFIX,
    FIELD_APPEND,     /* Not empty: keep what the files hold. */
    FIELD_PROCESSORS, /* Their numbers, with commas between. Empty: any. */
    FIELD_GPUS,
    FIELD_GPUS_PATH, /* Empty: there is no such file. */
    FIELD_MEMORY_MB, /* 0: no limit. */
    FIELD_CGROUP,    /* Where to make the run's. Empty: it has none. */
    FIELD_SCRATCH,   /* Where to make its TMPDIR. */
    FIELD_PROLOGUE,  /* A path and any first arguments, each ended by a NUL. */
    FIELD_EPILOGUE,
    FIELD_JOB_ID, /* From here to the account: what those two are told. */
    FIELD_JOB_NAME,
    FIELD_RESOURCES,
    FIELD_QUEUE,
    FIELD_ACCOUNT,
    FIELD_ROLE,      /* An enum role_in_job. */
    FIELD_DELIVER,   /* The program that copies output to the submit host, if there is one. */
    FIELD_KEPT_PATH, /* The directory in the spool for output that waits for that. */
    FIELD_SUBMIT_HOST,
    FIELD_MAY_BE_ROOT,      /* For sending output. Empty: refuse if the user is root. */
    FIELD_HOSTS,            /* A dialect's own list of the nodes. */
    FIELD_HOSTS_PATH,       /* Empty: there is no such file. */
    FIELD_INPUT_PATH,       /* Empty: /dev/null. */
    FIELD_NOTIFY,           /* Not empty: as JobSpec.notify says. */
    FIELD_SOFT_LIMIT_S,     /* 0: none. */
    FIELD_HOOK_ENVIRONMENT, /* Entries that are each ended by a NUL. */
    FIELD_CLOSED_DEVICES,   /* Paths of device files, with commas between. */
    FIELD_PROCESSES_MAX,    /* With their threads. Empty: no limit. */
    FIELD_PRIVATE_FOLDERS,  /* Paths, with commas between. */
    FIELD_PAM_FOLDER,      /* Has the service that applies limits.conf. Empty: it is not applied. */
    FIELD_TEMPORARY,       /* Only in the record for ssh: the run's TMPDIR. */
    FIELD_NAMESPACE,       /* Likewise: the path of its mount namespace. Empty: it has none. */
    FIELD_KILL_TIMEOUT_S,  /* How long a process may outlast SIGKILL. 0: for ever. */
    FIELD_EARLY_TERM_S,    /* At the limit, SIGTERM comes so much sooner, and SIGKILL does not. */
    FIELD_WARNING_SIGNAL,  /* 0: none. */
    FIELD_WARNING_TARGET,  /* An enum warning_target. */
    FIELD_WARNING_S,       /* How long before that SIGTERM it comes. */
    FIELD_PRIVATE_STORAGE, /* Only in the record for ssh: where its private folders are kept. */
    FIELD_SSH_ENVIRONMENT, /* What the record for ssh has as its FIELD_HOOK_ENVIRONMENT. */
    FIELD_PROLOGUE_IS_SHARED, /* Not empty: the configuration names it, and so for many nodes. */
    FIELD_OUTPUT_FOLDER,      /* Not empty: the folders of the path that lie within it are made. */
    FIELD_ERROR_FOLDER,
    FIELD_SLURM_RUN, /* `JOB 7 ON n1`. Empty unless the job is in Slurm's dialect. */
    FIELD_STEP_PROGRAM,
    FIELD_STEP_SETUP, /* A packed StepSetup. */
    FIELD_COUNT
};

/* As Termination.Target. */
enum warning_target {
    WARN_SCRIPT,
    WARN_TASKS,
    WARN_ALL,
};

enum role_in_job {
    RUNS_SCRIPT,
    RUNS_SESSION, /* An interactive job: it waits for its owner. */
    RUNS_TASKS,   /* On a node other than the first: it lasts until it is stopped. */
};

enum stream_purpose {
    FOR_TASK,
    FOR_SESSION,
    FOR_STEPS,
};

/* A datagram to the run's task socket, which brings the descriptor of a stream. */
struct fd_message {
    uint8_t purpose;
    union {
        struct cmsghdr rights;
        char space[CMSG_SPACE(sizeof(int))];
    };
};

static inline struct msghdr fd_message_header(struct fd_message *fd_message, struct iovec *part)
{
    *part = (struct iovec){&fd_message->purpose, sizeof fd_message->purpose};
    return (struct msghdr){.msg_iov = part,
                           .msg_iovlen = 1,
                           .msg_control = fd_message->space,
                           .msg_controllen = sizeof fd_message->space};
}

/* Followed by `size` bytes and a NUL. A field that is left out is empty. */
struct field_header {
    uint32_t field;
    uint32_t size;
};

enum control_verb {
    CONTROL_STOP,
    CONTROL_SUSPEND,
    CONTROL_RESUME,
    CONTROL_ABANDON, /* As a stop, but the run counts as lost with its node. */
    CONTROL_SIGNAL,
    CONTROL_OPEN_TASK_SOCKET, /* Most runs have no task, and are spared the socket. */
    CONTROL_LIMIT,
    CONTROL_STOP_REASON, /* Comes before a stop that the job's owner is to be told of. */
    CONTROL_LEASE,       /* From the leader: it sets the lease's end, and thaws the run. */
    CONTROL_EXTEND,      /* From witnesses: it counts only if the lease has not ended yet. */
    CONTROL_SEND_NOTICE, /* For a new agent, which may have missed one. */
    CONTROL_AIM,         /* Comes before a signal that is not for all of the run's processes. */
};

enum stop_reason {
    STOP_UNEXPLAINED,
    STOP_CANCELLED,
    STOP_PREEMPTED,
    STOP_NODE_LOST,
    STOP_RERUN,
    STOP_SISTER_MEMORY,
    STOP_SISTER_FAILED,
};

#define CONTROL_SIGNAL_BITS 8

/* As SignalTarget. */
enum {
    AIM_AT_ALL,
    AIM_AT_SCRIPT,
    AIM_AT_TASKS,
    AIM_AT_STEP,
};

/* One write to the FIFO. Repeating it is harmless. */
struct control {
    uint32_t verb;
    union {
        uint32_t grace_s;   /* From SIGTERM to SIGKILL. With 0 there is no SIGTERM. */
        uint32_t signal;    /* Its sequence, and in the low CONTROL_SIGNAL_BITS its number. */
        uint32_t limit_s;   /* In place of FIELD_LIMIT_S. */
        uint32_t reason;    /* An enum stop_reason. */
        uint32_t aim;       /* AIM_AT_SCRIPT, AIM_AT_TASKS, or AIM_AT_STEP plus its number. */
        uint32_t lease_end; /* In LEASE_TICK_MS, on CLOCK_BOOTTIME; or NO_LEASE. */
    };
};

#define LEASE_TICK_MS 100
#define NO_LEASE UINT32_MAX /* The run never freezes. That is how it begins. */

/* Takes a CONTROL_LEASE or a CONTROL_EXTEND. A run is frozen whenever its lease has ended. */
static inline void lease_obey(int64_t *ends_ms, struct control control, int64_t now_ms)
{
    int64_t told_ms =
        control.lease_end == NO_LEASE ? INT64_MAX : (int64_t)control.lease_end * LEASE_TICK_MS;
    if (control.verb == CONTROL_LEASE || (now_ms < *ends_ms && told_ms > *ends_ms))
        *ends_ms = told_ms;
}

/* A FIFO in the spool, which the agent reads and all supervisors write to. */
#define NOTICE_FIFO_NAME "notices"

/* One write to it, which is dropped if the FIFO is full or there is no agent. A supervisor sends
 * one when its run is prepared, and from then on every few seconds. */
struct notice {
    uint64_t job;
    uint32_t attempt;
    uint32_t is_measured; /* If not, the rest is 0. */
    uint64_t wall_ms;
    uint64_t cpu_ms;
    uint64_t memory_kb;
    uint64_t memory_peak_kb;
    uint64_t cpu_percent; /* Since the notice before. */
    uint64_t has_steps;   /* Its file of steps has records. */
};

/* Tells a result from what a power cut leaves of one. */
#define RESULT_MAGIC UINT64_C(0x3173657261616b77)

/* The result file, written once the last of the job's processes is gone. */
struct result {
    uint64_t magic;
    uint64_t cpu_ms;
    uint64_t memory_peak_kb;
    uint64_t wall_ms;
    int32_t exit_status;     /* See proto/base/exit_status.h. */
    uint16_t stopped;        /* CONTROL_STOP is what ended it. */
    uint16_t concerns_owner; /* See RunReport. */
    char note[472];
    char node_fault[512]; /* See RunReport. */
};

/* What a supervisor of 0.1.0 writes. */
#define RESULT_BYTES_MIN offsetof(struct result, node_fault)
