/* Job ids. An ordinary job or an array has a number, counted from 1. The id of an array's member
 * packs the array's number and its own index, so members use up no numbers and need no table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define JOB_MEMBER_BIT ((uint64_t)1 << 62)
#define JOB_INDEX_BITS 24
#define JOB_INDEX_MAX (((uint32_t)1 << JOB_INDEX_BITS) - 1)
#define JOB_NUMBER_MAX ((JOB_MEMBER_BIT >> JOB_INDEX_BITS) - 1)

static inline uint64_t job_member_id(uint64_t number, uint32_t index)
{
    return JOB_MEMBER_BIT | number << JOB_INDEX_BITS | index;
}

static inline bool job_is_member(uint64_t id)
{
    return id & JOB_MEMBER_BIT;
}

/* The 7 of both `7` and `7[4]`. */
static inline uint64_t job_number(uint64_t id)
{
    return job_is_member(id) ? (id & ~JOB_MEMBER_BIT) >> JOB_INDEX_BITS : id;
}

static inline uint32_t job_index(uint64_t member_id)
{
    return member_id & JOB_INDEX_MAX;
}

/* The order of submission: 7, 7[1], 7[2], 8. */
int job_id_compare(uint64_t left, uint64_t right);

/* `7` or `7[4]`. As an argument, `job_label(id).text` lasts until the end of its statement. */
struct job_label {
    char text[32];
};

struct job_label job_label(uint64_t id);

/* Reads what job_label() writes, and nothing else. */
bool job_label_parse(const char *text, uint64_t *id);
