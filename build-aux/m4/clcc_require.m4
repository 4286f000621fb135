# CLCC_MISSING(WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# Stops, and names the package to install.
AC_DEFUN([CLCC_MISSING],
  [AC_MSG_ERROR([missing: $1. Install $2 (Debian, Ubuntu) or $3 (Fedora).])])

# CLCC_REQUIRE(PREFIX, PKG-CONFIG-MODULE, WHAT, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([CLCC_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [], [CLCC_MISSING([$3], [$4], [$5])])])
