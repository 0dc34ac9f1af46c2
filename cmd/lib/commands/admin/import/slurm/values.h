/* Slurm's values, as the configuration spells them. */
#pragma once

#include "cmd/lib/commands/admin/import/writer.h"

/* What Slurm takes for no limit. */
#define SLURM_NO_LIMIT "UNLIMITED INFINITE -1"

import_converter slurm_as_time;    /* Slurm's form, in which a bare number is minutes. */
import_converter slurm_as_seconds; /* A number of them. */
import_converter slurm_as_size;    /* A bare number is MiB. */
import_converter slurm_as_names;   /* With commas between. */
import_converter slurm_as_name;

/* The attribute as a number or a time, or `usual` if it is unset or is not one. It is not taken. */
int64_t slurm_number_of(const struct foreign_object *object, const char *names, int64_t usual);
int64_t slurm_time_of(const struct foreign_object *object, const char *names, int64_t usual);

/* `gpus:a100` for `gpu:A100`. NULL for what Waka cannot have: a share of a GPU, or a bad name. */
const char *slurm_as_gres(struct arena *arena, const char *name);

/* Whether a list with commas has one of `names`, in any letter case. */
bool slurm_list_has(const struct foreign_attribute *list, const char *names);
