ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -include config.h -I$(srcdir)/lib -I$(srcdir)/src \
	-DSYSCONFDIR='"$(sysconfdir)"' -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"' \
	$(OPENCL_CFLAGS) $(ZLIB_CFLAGS) $(XXHASH_CFLAGS) $(JANSSON_CFLAGS) $(CURL_CFLAGS) \
	$(YAML_CFLAGS) $(SODIUM_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=c++14 $(WARNINGS)

noinst_LTLIBRARIES =
noinst_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = bootstrap build-aux/build-port build-aux/check-layers build-aux/install-packages \
	build-aux/private-apt.sh build-aux/unpack-nginx .clang-format .clang-tidy clcc.yaml

nobase_dist_doc_DATA = README.md \
	docs/checking.md docs/commands.md docs/drivers.md docs/internals.md docs/kernels.md docs/key.md \
	docs/layer.md docs/library.md docs/packs.md docs/performance.md docs/performance.svg \
	docs/recipes.md docs/remote.md docs/settings.md docs/stand-ins.md docs/targets.md docs/tutorial.md

.PHONY: bench check-apps check-long check-quick check-s3 demo fuzz unit-tests

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = clcc.pc

include lib/Makefile.inc
include src/Makefile.inc
include examples/Makefile.inc
if WINDOWS
include tests/ports/Makefile.inc
else
include build-aux/Makefile.inc
include tests/Makefile.inc
endif
include tests/unit/Makefile.inc
