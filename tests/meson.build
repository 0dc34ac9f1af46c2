subdir('bench')
subdir('unit')
subdir('fuzz')
subdir('upgrade')
subdir('simulation')

# The tests compile it for themselves. This is for the compiler's warnings, and for the linter.
shared_module('wrong_clock', 'harness/wrong_clock.c')
