/* libFuzzer's entry points. WAKA_FUZZ_TARGET names the target. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/mutate.h"
#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    /* GLib complains of a broken precondition, and carries on. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (target = targets; target->name; target++)
        if (g_strcmp0(target->name, getenv("WAKA_FUZZ_TARGET")) == 0)
            return 0;
    fputs("WAKA_FUZZ_TARGET must name a folder of tests/fuzz/corpus\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    target->run(input);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    bool by_field = target->message && seed % 8;
    size_t mutated = by_field ? mutate_message(target->message, data, size, size_max, seed) : 0;
    return mutated ?: LLVMFuzzerMutate(data, size, size_max);
}
