sched_sources = []
subdir('cluster')
subdir('config')
subdir('history')
subdir('integrity')
subdir('jobs')
subdir('model')
subdir('nodes')
subdir('pass')
subdir('policy')
subdir('recovery')
subdir('reservations')
subdir('rules')
subdir('text')
subdir('trust')

# At -O2 gcc leaves the loops over sets of nodes as they are.
sched_library = static_library('sched', sched_sources, c_args: '-ftree-vectorize',
                               dependencies: [proto, libm])
sched = declare_dependency(link_with: sched_library, dependencies: [proto, libm])
