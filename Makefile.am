ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -include config.h -I$(srcdir)/lib -I$(srcdir)/src \
	-DSYSCONFDIR='"$(sysconfdir)"' -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"' \
	$(OPENCL_CFLAGS) $(ZLIB_CFLAGS) $(XXHASH_CFLAGS) $(JANSSON_CFLAGS) $(CURL_CFLAGS) \
	$(SODIUM_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=c++14 $(WARNINGS)

noinst_LTLIBRARIES =
noinst_PROGRAMS =
CLEANFILES =
EXTRA_DIST = bootstrap build-aux/install-packages build-aux/unpack-nginx .clang-format .clang-tidy

nobase_dist_doc_DATA = README.md \
	docs/commands.md docs/development.md docs/drivers.md docs/finishing.md docs/format.md \
	docs/key.md docs/layer.md docs/library.md docs/logs.md docs/linking.md docs/packs.md docs/performance.md \
	docs/recipes.md docs/remote.md docs/settings.md

include build-aux/Makefile.inc
include lib/Makefile.inc
include src/Makefile.inc
include examples/Makefile.inc
include tests/Makefile.inc
