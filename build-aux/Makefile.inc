# What is installed beside the tool and the libraries, and the packages of it all.

EXTRA_DIST += build-aux/make-manual build-aux/install/completion.bash \
	build-aux/install/clcc-config.cmake.in build-aux/install/clcc-config-version.cmake.in

aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = build-aux/install/clcc.m4
dist_pkgdata_DATA = build-aux/install/clcc.mk

cmakedir = $(libdir)/cmake/clcc
cmake_DATA = clcc-config.cmake clcc-config-version.cmake

$(cmake_DATA): %: build-aux/install/%.in Makefile
	$(AM_V_GEN)sed -e 's|@cmakedir[@]|$(cmakedir)|' -e 's|@libdir[@]|$(libdir)|' \
		-e 's|@includedir[@]|$(includedir)|' -e 's|@bindir[@]|$(bindir)|' \
		-e 's|@PACKAGE_VERSION[@]|$(PACKAGE_VERSION)|' -e 's|@PRIVATE_LIBS[@]|$(PRIVATE_LIBS)|' $< >$@

completiondir = $(datadir)/bash-completion/completions
completion_DATA = completion/clcc

completion/clcc: build-aux/install/completion.bash
	$(AM_V_GEN)$(MKDIR_P) completion && cp $< $@ && chmod u+w $@

zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = build-aux/install/_clcc

fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_fishcompletion_DATA = build-aux/install/clcc.fish

nodist_man_MANS = clcc.1 libclcc.3

clcc.1: build-aux/make-manual docs/settings.md clcc$(EXEEXT)
	$(AM_V_GEN)$(SHELL) $< 1 $(PACKAGE_VERSION) $(srcdir)/docs/settings.md $(RUNNABLE_TOOL) >$@.tmp && mv $@.tmp $@

libclcc.3: build-aux/make-manual lib/clcc.h
	$(AM_V_GEN)$(SHELL) $< 3 $(PACKAGE_VERSION) $(srcdir)/lib/clcc.h >$@.tmp && mv $@.tmp $@

# Each function's page refers to the library's.
FUNCTIONS = sed -n 's/^CLCC_API .*\(clcc_[a-z_]*\)(.*/\1/p' $(srcdir)/lib/clcc.h

install-data-hook:
	for name in $$($(FUNCTIONS)); do echo '.so man3/libclcc.3' >"$(DESTDIR)$(man3dir)/$$name.3" && chmod 644 "$(DESTDIR)$(man3dir)/$$name.3" || exit; done

uninstall-hook:
	for name in $$($(FUNCTIONS)); do rm -f "$(DESTDIR)$(man3dir)/$$name.3"; done

CLEANFILES += $(cmake_DATA) $(completion_DATA) $(nodist_man_MANS)

EXTRA_DIST += build-aux/packages .dockerignore action.yml

dist-binary dist-deb dist-conda: dist-%: dist
	$(srcdir)/build-aux/packages/make-package $* $(PACKAGE_VERSION)
