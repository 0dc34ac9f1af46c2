# The names under which `waka` answers as another scheduler's command.
classic_names = [
  'canceljob',
  'changeparam',
  'checkjob',
  'checknode',
  'diagnose',
  'mdiag',
  'mjobctl',
  'mrsvctl',
  'mschedctl',
  'msub',
  'pbsdsh',
  'pbsnodes',
  'qacct',
  'qalter',
  'qdel',
  'qhold',
  'qquota',
  'qrerun',
  'qrls',
  'qselect',
  'qsig',
  'qstat',
  'qsub',
  'releasehold',
  'releaseres',
  'runjob',
  'schedctl',
  'sethold',
  'setqos',
  'setres',
  'setspri',
  'showbf',
  'showconfig',
  'showq',
  'showres',
  'showstart',
  'waka-rsh',
]

waka = executable('waka', 'main.c', 'host_io.c', dependencies: cli,
                  install: true, install_tag: 'client')
executable('qsub', 'submit_main.c', 'host_io.c', dependencies: cli, link_with: client_library,
           install: true, install_tag: 'classic')

# Each name, with the package that has it.
command_names = {}
foreach name : classic_names
  command_names += {name: name.startswith('waka') ? 'client' : 'classic'}
endforeach
foreach name : slurm_names
  command_names += {name: 'slurm'}
endforeach

foreach name, tag : command_names
  if name not in ['qsub']
    install_symlink(name, pointing_to: 'waka', install_dir: get_option('bindir'), install_tag: tag)
  endif
endforeach
