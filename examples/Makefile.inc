KERNELS = kernels/loop.cl kernels/reduce.cl kernels/reduce_op.h kernels/saxpy.cl
EXTRA_DIST += $(KERNELS) examples/demo.sh examples/matmul examples/shipped

noinst_LTLIBRARIES += libexample.la
libexample_la_SOURCES = examples/example.c examples/example.h
libexample_la_LIBADD = $(OPENCL_LIBS)
# -no-install: real programs that run in place, not libtool's wrapper scripts.
LDADD = libexample.la libclcc.la
if !WINDOWS
IN_PLACE = -no-install
endif

noinst_PROGRAMS += examples/reduce examples/saxpy examples/loop
examples_reduce_LDFLAGS = $(IN_PLACE)
examples_saxpy_LDFLAGS = $(IN_PLACE)
examples_loop_LDFLAGS = $(IN_PLACE)

if HAVE_OPENCL_HPP
noinst_PROGRAMS += examples/saxpy_cpp
examples_saxpy_cpp_SOURCES = examples/saxpy_cpp.cpp
examples_saxpy_cpp_LDFLAGS = $(IN_PLACE)
endif

QUOTED_KERNELS = examples/loop.cl.inc examples/saxpy.cl.inc
BUILT_SOURCES = $(QUOTED_KERNELS)
CLEANFILES += $(QUOTED_KERNELS)

$(QUOTED_KERNELS): examples/%.cl.inc: kernels/%.cl
	$(AM_V_GEN)$(MKDIR_P) examples && sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $< >$@

demo: all
	@$(srcdir)/examples/demo.sh $(srcdir) .
