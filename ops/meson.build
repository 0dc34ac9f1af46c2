# Every installed file has a tag, which says which Debian package it goes in (debian/rules).
subdir('manual')

paths = {'bindir': get_option('prefix') / get_option('bindir'),
         'libexecdir': get_option('prefix') / get_option('libexecdir')}
units = {'wakad': 'server', 'waka-agent': 'agent', 'waka-jobs': 'agent', 'waka-login': 'agent'}
foreach unit, tag : units
  configure_file(
    input: 'systemd' / unit + '.service.in',
    output: unit + '.service',
    configuration: paths,
    install_dir: 'lib' / 'systemd' / 'system',
    install_tag: tag,
  )
endforeach
install_data('systemd/waka-server.conf', install_dir: 'lib' / 'sysusers.d', install_tag: 'server')
install_data('systemd/waka-logind.conf', install_dir: 'lib' / 'systemd' / 'logind.conf.d',
             install_tag: 'agent')
install_data('alerts.yml', 'dashboard.json', install_dir: get_option('datadir') / 'waka',
             install_tag: 'server')

install_data('..' / 'CHANGELOG.md', install_dir: get_option('datadir') / 'doc' / 'waka',
             install_tag: 'client')
install_subdir('examples', install_dir: get_option('datadir') / 'doc' / 'waka',
               install_tag: 'client')
install_subdir('..' / 'docs', install_dir: get_option('datadir') / 'doc' / 'waka',
               strip_directory: true, install_tag: 'client')
