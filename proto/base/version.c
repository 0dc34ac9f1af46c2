#include "proto/base/version.h"

const char program_version[] = WAKA_VERSION;
const uint32_t newest_format = 2;
