AC_PREREQ([2.69])
AC_INIT([clcc], [0.3.0])
AC_CONFIG_SRCDIR([lib/clcc.h])
AC_CONFIG_AUX_DIR([build-aux/autotools])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host_os], [mingw*], [windows=yes], [windows=no])
AM_CONDITIONAL([WINDOWS], [test "$windows" = yes])
AH_BOTTOM([#include "base/platform.h"])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
# libclcc.a has a rule of its own, in lib/Makefile.inc.
LT_INIT([disable-static])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test -z "$OBJCOPY"], [AC_MSG_ERROR([objcopy was not found: install binutils])])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 was not found: install pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config was not found: install pkg-config])])

# Only the examples and the tests link the loader.
CLCC_REQUIRE([OPENCL], [OpenCL], [the OpenCL ICD loader], [ocl-icd-opencl-dev], [ocl-icd-devel])
CLCC_REQUIRE([ZLIB], [zlib], [zlib], [zlib1g-dev], [zlib-devel])
CLCC_REQUIRE([XXHASH], [libxxhash >= 0.8.0], [xxHash 0.8], [libxxhash-dev], [xxhash-devel])
CLCC_REQUIRE([JANSSON], [jansson >= 2.10], [Jansson], [libjansson-dev], [jansson-devel])
CLCC_REQUIRE([YAML], [yaml-0.1], [LibYAML], [libyaml-dev], [libyaml-devel])

# The remote is reached through a helper process, and clcc starts none on Windows. Before glibc
# 2.34, dlopen and threads had libraries of their own.
AS_IF([test "$windows" = yes], [enable_remote=no],
  [AC_SEARCH_LIBS([dlopen], [dl])
   AC_SEARCH_LIBS([pthread_create], [pthread])])

AC_ARG_ENABLE([remote],
  [AS_HELP_STRING([--disable-remote], [leave out HTTP and S3 storage, and so libcurl and libsodium])])
AS_IF([test "$enable_remote" != no],
  [CLCC_REQUIRE([CURL], [libcurl >= 7.75], [libcurl 7.75 (or configure with --disable-remote)],
     [libcurl4-openssl-dev], [libcurl-devel])
   CLCC_REQUIRE([SODIUM], [libsodium >= 1.0.14], [libsodium (or configure with --disable-remote)],
     [libsodium-dev], [libsodium-devel])
   AC_DEFINE([WITH_REMOTE], [1], [The tool can use a remote.])])
AM_CONDITIONAL([WITH_REMOTE], [test "$enable_remote" != no])

saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $OPENCL_CFLAGS -DCL_TARGET_OPENCL_VERSION=300"
AC_CHECK_HEADER([CL/cl_icd.h], [],
  [CLCC_MISSING([the OpenCL headers], [opencl-c-headers], [opencl-headers])], [AC_INCLUDES_DEFAULT])
AC_LANG_PUSH([C++])
AC_MSG_CHECKING([for a C++ compiler and CL/opencl.hpp])
AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <CL/opencl.hpp>]])], [have_hpp=yes], [have_hpp=no])
AC_MSG_RESULT([$have_hpp])
AC_LANG_POP([C++])
CPPFLAGS=$saved_CPPFLAGS
AM_CONDITIONAL([HAVE_OPENCL_HPP], [test "$have_hpp" = yes])
AS_IF([test "$have_hpp" = no],
  [AC_MSG_WARN([the C++ example will not be built: install g++ and opencl-clhpp-headers])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AS_IF([test "$have_cmocka" = no],
  [AC_MSG_WARN([the unit tests will be skipped: install libcmocka-dev])])

# musl's dynamic linker does not tell where it searches.
AC_CHECK_DECLS([RTLD_DI_SERINFO], [], [], [[#define _GNU_SOURCE
#include <dlfcn.h>]])

# Under GCC's link-time optimization, libclcc.a needs machine code for objcopy to work on.
AS_CASE(["$GCC $CFLAGS"], [yes*-flto*],
  [$CC -flinker-output=nolto-rel -E -x c /dev/null >/dev/null 2>&1 &&
     WHOLE_OBJECT_FLAGS=-flinker-output=nolto-rel])
AC_SUBST([WHOLE_OBJECT_FLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# The manual page is made from the tool's own help.
AS_IF([test "$cross_compiling" = no], [RUNNABLE_TOOL='./clcc$(EXEEXT)'])
AC_SUBST([RUNNABLE_TOOL])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
