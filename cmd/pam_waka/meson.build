shared_module('pam_waka', 'choose_run.c', 'pam_waka.c',
  name_prefix: '',
  include_directories: root,
  link_with: supervisor_library,
  link_args: '-Wl,--no-undefined', # A module that cannot be loaded locks everybody out.
  dependencies: pam,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'security',
  install_tag: 'agent',
)
