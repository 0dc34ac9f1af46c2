/* Only a run's supervisor knows its temporary folder. It replaces this value of TMP with that. */
#pragma once

#define SAME_AS_TMPDIR "$TMPDIR"
