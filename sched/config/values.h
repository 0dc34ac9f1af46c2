/* The types of values. Each comment names the field that the type fills. */
#pragma once

#include "proto/error.h"
#include "sched/config/table.h"

/* values.c */
extern const struct value_type ignored_type, unsupported_type;       /* None. */
extern const struct value_type count_type, duration_type, size_type; /* int64_t */
extern const struct value_type real_type;                            /* double */
extern const struct value_type boolean_type;                         /* bool */
extern const struct value_type choice_type;                          /* An enum. */
extern const struct value_type flags_type;                           /* unsigned */
extern const struct value_type name_type, zone_type;                 /* const char * */
extern const struct value_type program_type, mail_program_type;      /* const char * */
extern const struct value_type keep_time_type;                       /* int64_t */
extern const struct value_type required_names_type, admins_type;     /* const char *const * */
extern const struct value_type names_type;                           /* const char *const * */
extern const struct value_type hosts_type;                           /* struct hostlist * */
/* None: the one choice that is not unsupported is what Waka always does. */
extern const struct value_type fixed_type;

/* policy_values.c */
extern const struct value_type limit_type;            /* struct limit; `variant` is limit_unit. */
extern const struct value_type measured_limit_type;   /* const struct limit *; likewise. */
extern const struct value_type member_limit_type;     /* struct member_limit; likewise. */
extern const struct value_type access_list_type;      /* struct access_list */
extern const struct value_type target_type;           /* struct fairshare_target */
extern const struct value_type fairshare_policy_type; /* struct fairshare_settings */
extern const struct value_type server_mode_type;      /* bool */
extern const struct value_type threshold_type;        /* double */
extern const struct value_type gres_type;             /* struct gres_list */
extern const struct value_type formula_type;          /* struct node_formula */
extern const struct value_type gres_weight_type;      /* struct priority_settings */
/* struct default_memory; `variant` says whether it is for each processor. */
extern const struct value_type default_memory_type;

enum limit_unit {
    LIMIT_COUNT,
    LIMIT_DURATION,
    LIMIT_TOTAL_DURATION, /* Which Maui read as a plain number. */
    LIMIT_SIZE,
    LIMIT_COUNT_FROM_ZERO,
    LIMIT_SOFT_COUNT,
};

/* account_values.c */
extern const struct value_type parent_type;        /* const char * */
extern const struct value_type shares_type;        /* int64_t */
extern const struct value_type user_shares_type;   /* const struct user_shares * */
extern const struct value_type name_list_type;     /* const struct name_list * */
extern const struct value_type day_type;           /* unsigned */
extern const struct value_type charge_rates_type;  /* const struct charge_rates * */
extern const struct value_type charge_factor_type; /* int64_t */

/* standing.c */
extern const struct value_type clock_type; /* int64_t */
extern const struct value_type days_type;  /* unsigned */
extern const struct value_type acl_type,
    max_time_type;                            /* Waka__Acl; `variant` is the entry type. */
extern const struct value_type owner_type;    /* Waka__AclEntry * */
extern const struct value_type task_type;     /* Waka__Task * */
extern const struct value_type features_type; /* const char *const * */

/* Works out the window and the flags, once all lines are read. */
void standing_finish(struct config *config, struct standing_draft *draft);

/* For the tables. */

#define IGNORED(names, why)                                                                        \
    {                                                                                              \
        names, &ignored_type, .doc = (why)                                                         \
    }
#define UNSUPPORTED(names, why)                                                                    \
    {                                                                                              \
        names, &unsupported_type, .doc = (why)                                                     \
    }
#define UNENFORCED(names, why)                                                                     \
    {                                                                                              \
        names, &unsupported_type, .doc = (why), .restricts = true                                  \
    }
#define FIXED(names, values, why)                                                                  \
    {                                                                                              \
        names, &fixed_type, .doc = (why), .choices = (const struct choice[])                       \
        {                                                                                          \
            {values},                                                                              \
            {                                                                                      \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

extern const struct choice node_access_choices[], server_modes[];

/* For the types themselves. */

#define remark_on(reading, kind, ...)                                                              \
    remark((reading)->config, (reading)->setting.line, REMARK_##kind, __VA_ARGS__)

#define NO_LIMIT "NONE UNLIMITED INFINITY -1"

/* People write 0 to close something, and Maui's language makes it open. */
void remark_on_zero(struct reading *reading);

/* The attribute's name, or else the key's. */
const char *reading_name(const struct reading *reading);

/* The pieces between separators that are not empty, in the configuration's arena. */
char **reading_split(struct reading *reading, const char *text, const char *separators);

/* `DEFAULT` and `ALL` in capitals however they were typed; any other name as it is. */
const char *keyword_or_name(const char *name);

/* A generic resource's name, perhaps with a type, in lower case; or NULL. */
const char *read_gres_name(struct arena *arena, const char *text, GError **error);

bool read_integer(const char *text, int64_t min, int64_t max, int64_t *number, GError **error);
bool read_real(const char *text, double *number, GError **error);
bool read_duration(struct reading *reading, const char *text, int64_t *duration_s, GError **error);

/* One of the parameter's choices, with whatever must be said of it put on the record. */
const struct choice *read_choice(struct reading *reading, const char *text, GError **error);

/* The bits of one word among the parameter's choices; 0, with a warning, for any other. */
unsigned read_flag(struct reading *reading, const char *word);

/* `A, B or C`: the choices that have an effect. */
char *choices_format(const struct choice *choices, const char *quote);
