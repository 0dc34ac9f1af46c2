/* How the types of GPU that a site declares, such as `h100`, relate to the models that agents find,
 * such as `NVIDIA H100 80GB HBM3`.
 *
 * A type names a model if each of its parts, between `_` or `-`, is a word of the model or several
 * adjacent ones, in any letter case. So `a100` and `a100_80gb` both name `NVIDIA A100-SXM4-80GB`,
 * `a10` does not, and `rtx3090` names `GeForce RTX 3090`. A type for a MIG instance must also have
 * the instance's profile, as in `a100_1g.5gb`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "node.pb-c.h"

/* The type of a GPU for which the site declares none, to be freed. It names the model. */
char *gpu_type_of_model(const char *model);

/* Gives each GPU in `capacity` that has a type one of the GPUs found. Sets `kinds[N]`, for each of
 * those, to the entry of `capacity` that has GPU N, or NULL. Returns an entry for which too few
 * were found, or NULL. */
const Waka__Gres *gpu_types_assign(const Waka__Resources *capacity, const Waka__Hardware *found,
                                   const Waka__Gres **kinds);
