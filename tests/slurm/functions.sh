# shellcheck shell=bash
# What the cases use besides ordinary commands. J is the job that was submitted last.
set -o pipefail

# await CONDITION: until that shell text succeeds.
await() {
    local deadline=$((SECONDS + ${PATIENCE_S:-90})) tries=0
    until eval "$1"; do
        ((SECONDS < deadline)) || { echo "waited in vain for: $1"; return 1; }
        sleep $((++tries < 10 ? 20 * tries : 200))e-3
    done
}

# job OPTION...: sbatch.
job() { J=$(sbatch --parsable "$@"); }

# held OPTION...: a job on hold.
held() { job --hold --wrap true "$@"; }

# started OPTION...: a job whose script has begun, and goes on until `stop`.
started() {
    # shellcheck disable=SC2016
    job --wrap 'mkfifo $SLURM_JOB_ID.fifo; read code <$SLURM_JOB_ID.fifo; exit $code' "$@" &&
        await "test -p $J.fifo"
}

# stop [JOB [CODE]]: lets that script exit.
stop() { echo "${2-0}" >"${1-$J}.fifo" && finish "${1-$J}"; }

# finish [JOB]: waits until it has left the queue.
finish() { await "[[ -z \$(squeue -h -j ${1-$J} -o %i) ]]"; }

# run OPTION... SCRIPT: runs a job, and prints its output file.
run() { job "${@:1:$#-1}" --wrap "${!#}" && finish && cat "slurm-$J.out"; }

# variables 'NAME|NAME' OPTION...: those of the SLURM_ variables that such a job has.
variables() { run "${@:2}" "env | grep -E '^SLURM_($1)=' | sort"; }

# Starts a job that was requeued on hold. Slurm fails one that follows its last run too closely.
restart() {
    sleep "${RESTART_PAUSE_S-0}"
    scontrol update JobId="$J" StartTime=now && scontrol release "$J"
}

# show FORMAT [JOB]: from squeue.
show() { squeue -h -t all -j "${2-$J}" -o "$1"; }

# becomes FORMAT TEXT [JOB]: waits until squeue shows that.
becomes() { await "[[ \$(show '$1' ${3-$J}) == '$2' ]]" || show "$1" "${3-$J}"; }

# pick KEY...: those of scontrol's Key=Value words, on one line.
pick() {
    local IFS='|'
    tr ' ' '\n' | grep -E "^($*)=" | paste -sd ' '
}

# field KEY...: from scontrol show job.
field() { scontrol show job "$J" | pick "$@"; }

# recorded STATE [JOB]: waits until sacct has that state. Slurm's is some seconds behind.
recorded() {
    await "[[ \$(sacct -nPX -j ${2-$J} -o state,partition | sort -u) =~ ^$1[^\|]*\|[a-z]+$ ]]"
    [[ $1 == PENDING || $1 == RUNNING ]] || await "[[ \$(sacct -nP -j ${2-$J}) != *RUNNING* ]]"
}

# says PHRASE: prints a phrase that clients match, if the input has it.
says() { grep -oF -- "$1" | uniq; }

# For times and sizes, whose form alone is the same in every run.
digits() { tr 0-9 9; }

# as USER COMMAND...: in the cases that run as root.
as() { USER=$1 LOGNAME=$1 HOME=/home/$1 setpriv --reuid "$1" --regid staff --clear-groups "${@:2}"; }
