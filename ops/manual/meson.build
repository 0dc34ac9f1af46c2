# Manual pages and completion are made from the programs' own tables, so they cannot go stale.
describe = executable('describe', 'completion.c', 'main.c', 'page.c', dependencies: [cli, net])
completions_dir = get_option('datadir') / 'bash-completion' / 'completions'

foreach name, tag : {'waka': 'client'} + command_names
  custom_target(
    output: name + '.1',
    command: [describe, name],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
    install_tag: tag,
  )
endforeach

custom_target('completion',
  input: 'completion.bash',
  output: 'waka',
  command: [describe, '--completion', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: completions_dir,
  install_tag: 'client',
)
foreach name, tag : command_names
  install_symlink(name, pointing_to: 'waka', install_dir: completions_dir, install_tag: tag)
endforeach

find_program('help2man')
foreach name, program : {'wakad': [wakad, 'server'], 'waka-agent': [waka_agent, 'agent']}
  custom_target(
    input: name + '.man',
    output: name + '.8',
    command: [find_program('daemon-page'), program[0], '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man8',
    install_tag: program[1],
  )
endforeach
