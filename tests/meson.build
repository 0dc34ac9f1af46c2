subdir('bench')
subdir('unit')
subdir('fuzz')
subdir('upgrade')
subdir('simulation')

# The tests compile these for themselves. This is for the compiler's warnings, and for the linter.
shared_module('wrong_clock', 'harness/wrong_clock.c')
shared_module('mock_nvml', 'harness/mock_nvml.c')
