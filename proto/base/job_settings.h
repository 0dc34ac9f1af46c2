/* How a submission tells the supervisor to set up a job: as entries of its environment.
 *
 * Replicas of every version store an environment and pass it on whole, so these also hold during an
 * upgrade. */
#pragma once

/* Set if the script is to read its owner's login profile first. */
#define JOB_LOGIN_VARIABLE "WAKA_LOGIN"

/* The umask, in octal, for the job's processes. */
#define JOB_UMASK_VARIABLE "WAKA_UMASK"
/* For its output and error files. */
#define JOB_OUTPUT_UMASK_VARIABLE "WAKA_OUTPUT_UMASK"

/* Of a job that was given none. */
#define JOB_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* Set by the node: the device files that the job was given there, with commas between. */
#define JOB_DEVICES_VARIABLE "WAKA_DEVICE_FILES"
/* These tell a process which devices are its own. Only the node sets them. */
#define JOB_DEVICE_VARIABLES                                                                       \
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",    \
        "GPU_DEVICE_ORDINAL", JOB_DEVICES_VARIABLE
/* These and their like have values that are true of one node only. */
#define JOB_NODE_VARIABLES                                                                         \
    "TMPDIR", "TMP", "HOSTNAME", "WAKA_SERVER", "PBS_NODENUM", "PBS_NODEFILE", "PBS_GPUFILE",      \
        "PE_HOSTFILE", "JOB_SCRIPT", "OMPI_MCA_orte_default_hostfile",                             \
        "PRTE_MCA_prte_default_hostfile", "SLURMD_NODENAME", "SLURM_CPUS_ON_NODE",                 \
        "SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_NODEID", "SLURM_PROCID", \
        "SLURM_LOCALID", "SLURM_GTIDS", "SLURM_TASK_PID", JOB_DEVICE_VARIABLES
/* Variables that begin so tie a task to its step. An MPI program elsewhere would fail on them. */
#define JOB_PMI_PREFIXES                                                                           \
    "PMI_FD", "PMI_RANK", "PMI_SIZE", "PMIX_NAMESPACE", "PMIX_RANK", "PMIX_HOSTNAME",              \
        "PMIX_SERVER_URI", "PMIX_SECURITY_MODE", "PMIX_GDS_MODULE"

enum {
    JOB_UMASK_PRIVATE = 0077, /* In place of one that is missing or malformed. */
    JOB_UMASK_MAX = 0777,
};
