# CLCC_CHECK([MINIMUM-VERSION])
#
# Finds clcc, and substitutes CLCC (the tool), CLCC_CFLAGS and CLCC_LIBS (the library), and
# CLCC_RULES, which a Makefile.am has on a line of its own, between at signs. clcc.mk says how to
# use the rules. They need GNU make.
#
# CLCCFLAGS holds the user's options for `clcc build`. --enable-source-only-kernels is for a
# machine without an OpenCL device.
#serial 1
AC_DEFUN([CLCC_CHECK], [
  AC_REQUIRE([PKG_PROG_PKG_CONFIG])
  PKG_CHECK_MODULES([CLCC], [clcc >= m4_default([$1], [0.2])])
  AC_ARG_VAR([CLCC], [the OpenCL kernel compiler])
  AC_ARG_VAR([CLCCFLAGS], [options for clcc build])
  test -n "$CLCC" || CLCC=`$PKG_CONFIG --variable=clcc clcc`
  AC_ARG_ENABLE([source-only-kernels],
    [AS_HELP_STRING([--enable-source-only-kernels],
      [pack the OpenCL kernels' sources without compiling them])])
  AS_IF([test "$enable_source_only_kernels" = yes], [CLCC_MODE=--source-only], [CLCC_MODE=])
  AC_SUBST([CLCC_MODE])
  CLCC_RULES=`$PKG_CONFIG --variable=makefile clcc`
  test -f "$CLCC_RULES" || AC_MSG_ERROR([clcc's make rules were not found: $CLCC_RULES])
  AC_SUBST_FILE([CLCC_RULES])
])
