/* cgroup v2 has no file for this. The kernel asks an eBPF program at each open() or mknod(), and
 * gives it a struct bpf_cgroup_dev_ctx. The one that is assembled here is:
 *
 *     if (type == CHAR && major == 195 && minor == 1) return 0;      once for each device
 *     return 1;
 */
#include "cmd/waka-supervisor/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    ANSWER = BPF_REG_0,
    CONTEXT = BPF_REG_1,
    TYPE,
    MAJOR,
    MINOR,
    INSTRUCTIONS_FIXED = 6,
    INSTRUCTIONS_EACH = 5,
};

#define LOAD(target, member)                                                                       \
    (struct bpf_insn)                                                                              \
    {                                                                                              \
        BPF_LDX | BPF_MEM | BPF_W, target, CONTEXT, offsetof(struct bpf_cgroup_dev_ctx, member)    \
    }

static struct bpf_insn skip_unless(int source, uint32_t value, int16_t skipped)
{
    return (struct bpf_insn){BPF_JMP | BPF_JNE | BPF_K, source, 0, skipped, (int32_t)value};
}

/* Each of these two returns where the next instruction goes. */
static struct bpf_insn *add_answer(struct bpf_insn *at, bool is_allowed)
{
    *at++ = (struct bpf_insn){BPF_ALU64 | BPF_MOV | BPF_K, ANSWER, .imm = is_allowed};
    *at++ = (struct bpf_insn){BPF_JMP | BPF_EXIT};
    return at;
}

static struct bpf_insn *add_refusal(struct bpf_insn *at, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !(S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode)))
        return at;
    *at++ = skip_unless(TYPE, S_ISCHR(file.st_mode) ? BPF_DEVCG_DEV_CHAR : BPF_DEVCG_DEV_BLOCK, 4);
    *at++ = skip_unless(MAJOR, major(file.st_rdev), 3);
    *at++ = skip_unless(MINOR, minor(file.st_rdev), 2);
    return add_answer(at, false);
}

/* Cuts `paths` up. Returns the number of instructions. */
static uint32_t assemble(struct bpf_insn *program, char *paths)
{
    struct bpf_insn *at = program;
    *at++ = LOAD(TYPE, access_type);
    /* The upper half says whether it is to read, write or make the file. */
    *at++ = (struct bpf_insn){BPF_ALU | BPF_AND | BPF_K, TYPE, .imm = UINT16_MAX};
    *at++ = LOAD(MAJOR, major);
    *at++ = LOAD(MINOR, minor);
    while (paths)
        at = add_refusal(at, strsep(&paths, ","));
    return add_answer(at, true) - program;
}

/* Returns the program's descriptor, or -1. */
static int load(const char *paths)
{
    size_t paths_max = strlen(paths) / 2 + 1;
    struct bpf_insn *program =
        calloc(INSTRUCTIONS_FIXED + INSTRUCTIONS_EACH * paths_max, sizeof *program);
    char *copy = strdup(paths);
    int fd = -1;
    if (program && copy) {
        static union bpf_attr request; /* The kernel wants every unused byte to be 0. */
        request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
        request.insn_cnt = assemble(program, copy);
        request.insns = (uintptr_t)program;
        request.license = (uintptr_t) "Apache-2.0";
        fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
    }
    free(copy);
    free(program);
    return fd;
}

static bool attach(int program_fd, const char *cgroup)
{
    int cgroup_fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cgroup_fd < 0)
        return false;
    static union bpf_attr request;
    request.target_fd = cgroup_fd;
    request.attach_bpf_fd = program_fd;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI; /* A filter of systemd's above it holds too. */
    bool attached = syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0;
    close(cgroup_fd);
    return attached;
}

bool device_filter_attach(const char *cgroup, const char *paths)
{
    int program_fd = load(paths);
    if (program_fd < 0)
        return false;
    bool attached = attach(program_fd, cgroup);
    close(program_fd);
    return attached;
}
