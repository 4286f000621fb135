project('answer', 'c')

clcc_library = dependency('clcc', version: '>= 0.2')
clcc = find_program(clcc_library.get_variable('clcc'))
pack = [clcc, 'build', '-q', '-o', '@OUTPUT0@', '-MF', '@DEPFILE@', '@INPUT@']

kernels = custom_target('kernels', input: 'kernels/answer.cl', output: ['kernels.c', 'kernels.h'],
  depfile: 'kernels.d', command: pack + ['--c-array', 'kernels', '--local-size', '1'])
executable('answer', 'answer.c', kernels, dependencies: clcc_library)

# Or as a file to install.
custom_target('answer-pack', input: 'kernels/answer.cl', output: 'answer.pack',
  depfile: 'answer.d', command: pack, install: true, install_dir: get_option('datadir') / 'answer')
