import('fs').copyfile('other', install: true, install_dir: supervisor_dir / 'pam.d',
                      install_tag: 'agent')
