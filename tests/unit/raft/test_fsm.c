#include "tests/unit/raft/test_fsm.h"

static void apply(void *data, uint64_t index, const void *command, size_t size)
{
    struct test_fsm *test_fsm = data;
    g_assert_cmpuint(index, >, test_fsm->applied_index);
    test_fsm->applied_index = index;
    g_strlcat(test_fsm->text, (char[]){*(const char *)command, '\0'}, sizeof test_fsm->text);
}

static void restore(void *data, const void *image, size_t size)
{
    struct test_fsm *test_fsm = data;
    g_assert_cmpuint(size, <=, sizeof test_fsm->text);
    memcpy(test_fsm->text, image, size);
    test_fsm->applied_index = 0;
    test_fsm->restores++;
}

static void *capture(void *data)
{
    struct test_fsm *test_fsm = data;
    test_fsm->captures++;
    return g_strdup(test_fsm->text);
}

static GBytes *serialise(void *text)
{
    return g_bytes_new_take(text, strlen(text) + 1);
}

static void changed(void *data, struct replication_status status)
{
    ((struct test_fsm *)data)->status = status;
}

struct replication_machine test_fsm_machine(struct test_fsm *test_fsm)
{
    return (struct replication_machine){test_fsm, apply, restore, capture, serialise, changed};
}

void fill_receipt(void *data, enum replication_result result, uint64_t index)
{
    struct receipt *receipt = data;
    g_assert_cmpuint(receipt->answers, ==, 0);
    *receipt = (struct receipt){1, result, index};
}
