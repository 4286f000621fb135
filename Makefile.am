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
	build-aux/lint-action build-aux/private-apt.sh build-aux/unpack-nginx .clang-format .clang-tidy clcc.yaml

nobase_dist_doc_DATA = README.md NEWS \
	docs/checking.md docs/commands.md docs/drivers.md docs/install.md docs/internals.md docs/kernels.md docs/key.md \
	docs/layer.md docs/library.md docs/packs.md docs/performance.md docs/performance.svg \
	docs/recipes.md docs/remote.md docs/settings.md docs/shipping.md \
	docs/stand-ins.md docs/targets.md docs/tutorial.md

.PHONY: amalgamation bench check-apps check-long check-quick check-s3 demo dist-binary dist-conda dist-deb \
	fuzz unit-tests

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = clcc.pc clcc-only.pc
EXTRA_DIST += build-aux/install/clcc.pc.in
CLEANFILES += $(pkgconfig_DATA)

# What libclcc.a needs.
PRIVATE_LIBS = $(strip $(ZLIB_LIBS) $(XXHASH_LIBS) $(LIBS))

# The paths start from the file's own folder, so that the installed tree can be moved. /usr never is,
# and pkg-config must know its folders in order to leave them out.
from_prefix = $(patsubst %/,%,$(patsubst $(prefix)/%,$${prefix}/%,$($1)/))
IS_MOVABLE = $(and $(filter-out /usr,$(prefix)),$(filter $(prefix)/%,$(pkgconfigdir)))
WAY_UP = $(shell echo '$(pkgconfigdir:$(prefix)/%=%)' | sed 's,[^/][^/]*,..,g')

$(pkgconfig_DATA): build-aux/install/clcc.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@prefix[@]|$(if $(IS_MOVABLE),$${pcfiledir}/$(WAY_UP),$(prefix))|' \
		$(foreach name,exec_prefix libdir includedir datarootdir bindir datadir,-e 's|@$(name)[@]|$(call from_prefix,$(name))|') \
		-e 's|@name[@]|$(@:.pc=)|; s|@requires[@]|$(if $(filter clcc.pc,$@),OpenCL)|' \
		-e 's|@PACKAGE_VERSION[@]|$(PACKAGE_VERSION)|; s|@PRIVATE_LIBS[@]|$(PRIVATE_LIBS)|' $< >$@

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
