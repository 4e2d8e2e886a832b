# RG_COMPILER_FLAGS
#
# Adds --enable-werror, and substitutes WARN_CFLAGS and VECTOR_CFLAGS.
AC_DEFUN([RG_COMPILER_FLAGS], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

# At -O2, GCC vectorises too little for the kernels. At -O3 they are no faster, but take three times
# as long to build.
AC_CHECK_DECL([__clang__], [],
              [VECTOR_CFLAGS="-ftree-vectorize -fvect-cost-model=dynamic -funswitch-loops"])
AC_SUBST([VECTOR_CFLAGS])
])
