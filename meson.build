project('waka', 'c',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized'],
)

add_project_arguments(
  '-D_GNU_SOURCE', '-DWAKA_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wmissing-prototypes', '-Wvla',
  # Callbacks must take parameters that they do not need, and tables end in rows of zeros.
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c',
)

root = include_directories('.')
glib = dependency('glib-2.0', version: '>=2.74')
jansson = dependency('jansson')
libm = meson.get_compiler('c').find_library('m')
libuv = dependency('libuv')
lmdb = dependency('lmdb')
microhttpd = dependency('libmicrohttpd')
openssl = dependency('openssl', version: '>=3.0')
pam = dependency('pam', version: '>=1.4')
pmix = dependency('pmix', version: '>=4.2', include_type: 'system')
protobuf_c = dependency('libprotobuf-c')
smartcols = dependency('smartcols')
hwloc = dependency('hwloc', version: '>= 2.0')
systemd = dependency('libsystemd')
threads = dependency('threads')
zlib = dependency('zlib')
zstd = dependency('libzstd')

subdir('proto')
subdir('store')
subdir('raft')
subdir('sched')
subdir('cmd')
subdir('ops')
subdir('tests')
