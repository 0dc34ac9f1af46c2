/* Printing and parsing job ids; proto/job_id.h describes them. */
#include "proto/job_id.h"

#include <glib.h>
#include <inttypes.h>

#include "proto/base/compare.h"

int job_id_compare(uint64_t left, uint64_t right)
{
    return COMPARE(job_number(left), job_number(right)) ?: COMPARE(left, right);
}

struct job_label job_label(uint64_t id)
{
    struct job_label label;
    if (job_is_member(id))
        g_snprintf(label.text, sizeof label.text, "%" PRIu64 "[%u]", job_number(id), job_index(id));
    else
        g_snprintf(label.text, sizeof label.text, "%" PRIu64, id);
    return label;
}

bool job_label_parse(const char *text, uint64_t *id)
{
    const char *bracket = strchrnul(text, '[');
    g_autofree char *number = g_strndup(text, bracket - text);
    if (!g_ascii_string_to_unsigned(number, 10, 0, JOB_NUMBER_MAX, id, NULL))
        return false;
    if (!*bracket)
        return true;
    g_autofree char *digits = g_strndup(bracket + 1, strcspn(bracket + 1, "]"));
    guint64 index;
    if (!g_str_equal(bracket + 1 + strlen(digits), "]") ||
        !g_ascii_string_to_unsigned(digits, 10, 0, JOB_INDEX_MAX, &index, NULL))
        return false;
    *id = job_member_id(*id, index);
    return true;
}
