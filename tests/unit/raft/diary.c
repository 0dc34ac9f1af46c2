#include "tests/unit/raft/diary.h"

static void apply(void *data, uint64_t index, const void *command, size_t size)
{
    struct diary *diary = data;
    g_assert_cmpuint(index, >, diary->applied_index);
    diary->applied_index = index;
    g_strlcat(diary->text, (char[]){*(const char *)command, '\0'}, sizeof diary->text);
}

static void restore(void *data, const void *image, size_t size)
{
    struct diary *diary = data;
    g_assert_cmpuint(size, <=, sizeof diary->text);
    memcpy(diary->text, image, size);
    diary->applied_index = 0;
    diary->restores++;
}

static void *capture(void *data)
{
    struct diary *diary = data;
    diary->captures++;
    return g_strdup(diary->text);
}

static GBytes *serialise(void *text)
{
    return g_bytes_new_take(text, strlen(text) + 1);
}

static void changed(void *data, struct replication_status status)
{
    ((struct diary *)data)->status = status;
}

struct replication_machine diary_machine(struct diary *diary)
{
    return (struct replication_machine){diary, apply, restore, capture, serialise, changed};
}

void fill_receipt(void *data, enum replication_result result, uint64_t index)
{
    struct receipt *receipt = data;
    g_assert_cmpuint(receipt->answers, ==, 0);
    *receipt = (struct receipt){1, result, index};
}
