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

/* Slurm's accounts and QOS have no letter case, and may be called `default` or `all`, which are
 * keywords here. So they are taken in lower case, and those two with `_` after them. */
import_converter slurm_as_credential;

/* The same for an attribute that names accounts or QOS. Any other is returned as it is. */
struct foreign_attribute slurm_with_credentials(struct arena *arena,
                                                struct foreign_attribute attribute);

/* Says so if the account or QOS has had `_` added. */
void slurm_report_renaming(struct import_writer *writer, const struct foreign_object *object);

/* The attribute as a number or a time, or `usual` if it is unset or is not one. It is not taken. */
int64_t slurm_number_of(const struct foreign_object *object, const char *names, int64_t usual);
int64_t slurm_time_of(const struct foreign_object *object, const char *names, int64_t usual);

/* `gpus:a100` for `gpu:A100`. NULL for what Waka cannot have: a share of a GPU, or a bad name. */
const char *slurm_as_gres(struct arena *arena, const char *name);

/* Whether a list with commas has one of `names`, in any letter case. */
bool slurm_list_has(const struct foreign_attribute *list, const char *names);
