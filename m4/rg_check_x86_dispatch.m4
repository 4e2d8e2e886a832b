# RG_CHECK_X86_DISPATCH
#
# Adds --disable-dispatch. Substitutes AVX2_CFLAGS and AVX512_CFLAGS, and if the compiler accepts
# them defines RG_HAVE_X86 and sets the conditional X86. No test program runs, so cross builds work.
AC_DEFUN([RG_CHECK_X86_DISPATCH], [
AVX2_CFLAGS="-mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt -mfma -mf16c"
# GCC for Windows spills wide vectors with aligned moves to a stack that it does not align for them.
AC_CHECK_DECL([__clang__], [],
              [AS_CASE([$host_os], [mingw* | cygwin*],
                       [AVX2_CFLAGS="$AVX2_CFLAGS -Wa,-muse-unaligned-vector-move"])])
AVX512_CFLAGS="$AVX2_CFLAGS -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi2 -mprefer-vector-width=512"
AC_SUBST([AVX2_CFLAGS])
AC_SUBST([AVX512_CFLAGS])
AC_ARG_ENABLE([dispatch],
              [AS_HELP_STRING([--disable-dispatch],
                              [build the kernels once, for the processor that CFLAGS names])])
AC_MSG_CHECKING([whether to build AVX2 and AVX-512 kernels])
have_x86=no
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS $AVX512_CFLAGS"
AS_IF([test "$enable_dispatch" != no],
      [AC_COMPILE_IFELSE(
          [AC_LANG_PROGRAM([[#include <immintrin.h>]],
                           [[return (int)_pext_u64(__builtin_cpu_supports("avx512vbmi2"), 1);]])],
          [have_x86=yes; AC_DEFINE([RG_HAVE_X86], [1], [Build AVX2 and AVX-512 kernels.])])])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([$have_x86])
AM_CONDITIONAL([X86], [test "$have_x86" = yes])
])
