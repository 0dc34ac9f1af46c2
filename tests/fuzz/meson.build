fuzz_targets = declare_dependency(
  link_with: static_library('fuzz', 'binary.c', 'sandbox.c', 'targets.c', 'text.c',
                            dependencies: [cli, net]),
  dependencies: [cli, net],
)
test('fuzz-corpus', executable('test-fuzz-corpus', 'replay.c', dependencies: fuzz_targets),
     env: {'G_TEST_SRCDIR': meson.current_source_dir()}, protocol: 'tap')

# Only clang can link it; `run` does.
executable('fuzzer', 'fuzzer.c', 'mutate.c', dependencies: fuzz_targets,
           link_args: '-fsanitize=fuzzer', build_by_default: false)
