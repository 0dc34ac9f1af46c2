/* Memory, generic resources and lists of resources (TRES), as Slurm writes and reads them. Text is
 * in the arena. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* `unit` is one of `KMGTP`, as --units gives it; or 0 for the largest in which the size is a
 * multiple of a half: `100M`, `1.50G`, `5480K`. */
const char *slurm_size(struct arena *arena, uint64_t size_kb, char unit);

/* A whole number of MiB, or with `K`, `M`, `G` or `T` and perhaps `B`. Else a usage error. */
bool slurm_size_parse(const char *text, uint64_t *size_mb, GError **error);

/* `gpu:a100` for `gpus:a100`. Other names are the same in both. */
const char *slurm_gres_name(struct arena *arena, const char *name);

/* What a job holds, or asks for, on all of its nodes. */
struct slurm_tres {
    uint64_t cpus, memory_mb, nodes;
    Waka__Gres **gres; /* One for each name. */
    size_t n_gres;
    Waka__Gres *const *licences;
    size_t n_licences;
    bool is_unbilled;
    const Waka__RunCharge *charge; /* Without one, it is billed for its processors. */
};

/* Adds `count` times `resources`, but no nodes. */
void slurm_tres_add(struct arena *arena, struct slurm_tres *tres, const Waka__Resources *resources,
                    uint64_t count);

/* What the job has or last had; or what it asks for, if it waits or never started. */
struct slurm_tres slurm_job_tres(struct arena *arena, const Waka__Job *job);
struct slurm_tres slurm_asked_tres(struct arena *arena, const Waka__JobSpec *spec);

enum slurm_tres_order {
    SLURM_TRES_BY_KIND, /* squeue and scontrol: `cpu=2,mem=1G,node=1,billing=2,gres/gpu=1`. */
    SLURM_TRES_BY_NAME, /* sacct: `billing=2,cpu=2,gres/gpu=1,mem=1G,node=1`. */
};

const char *slurm_tres_text(struct arena *arena, const struct slurm_tres *tres,
                            enum slurm_tres_order order, char unit);
