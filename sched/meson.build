sched_sources = []
subdir('cluster')
subdir('config')
subdir('jobs')
subdir('model')
subdir('nodes')
subdir('pass')
subdir('policy')
subdir('reservations')
subdir('rules')
subdir('text')

sched_library = static_library('sched', sched_sources, dependencies: [proto, libm])
sched = declare_dependency(link_with: sched_library, dependencies: [proto, libm])
