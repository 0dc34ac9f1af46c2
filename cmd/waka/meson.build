# Each folder adds to these.
cli_sources = []
cli_dependencies = [jansson, sched, smartcols]
classic_names = []

foreach folder : ['core', 'cluster', 'config', 'diagnose', 'import', 'history', 'jobs', 'nodes',
                  'policy', 'queue', 'replay', 'recovery', 'reservations', 'sim', 'tasks', 'timeline', 'trust']
  subdir(folder)
endforeach

cli_library = static_library('cli', cli_sources, dependencies: cli_dependencies)
cli = declare_dependency(link_with: cli_library, dependencies: cli_dependencies)
waka = executable('waka', 'main.c', 'world.c', dependencies: [cli, net],
                  install: true, install_tag: 'client')
executable('qsub', 'qsub.c', 'world.c', dependencies: cli, link_with: client_library,
           install: true, install_tag: 'classic')

foreach name : classic_names
  if name != 'qsub'
    install_symlink(name, pointing_to: 'waka', install_dir: get_option('bindir'),
                    install_tag: name.startswith('waka') ? 'client' : 'classic')
  endif
endforeach
