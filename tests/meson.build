subdir('bench')
subdir('unit')
subdir('fuzz')
subdir('upgrade')
subdir('simulation')

# A task of tests/cluster/test_pmi.py. What libpmix leaks is not Waka's fault.
executable('pmix-client', 'cluster/pmix_client.c', dependencies: pmix,
           override_options: 'b_sanitize=none')

# The tests compile these for themselves. This is for the compiler's warnings, and for the linter.
shared_module('wrong_clock', 'harness/wrong_clock.c')
shared_module('mock_nvml', 'harness/mock_nvml.c')
