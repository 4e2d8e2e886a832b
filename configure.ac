AC_PREREQ([2.69])
AC_INIT([libragged],
        m4_esyscmd_s([sed -n 's/^#define RG_VERSION "\(.*\)"/\1/p' include/ragged/status.h]))
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

: ${CFLAGS="-g1 -O2"}
AC_PROG_CC
dnl AC_USE_SYSTEM_EXTENSIONS also requests ISO C extensions, which glibc's headers evaluate one by
dnl one. <tgmath.h> then fails in a file that includes config.h after <math.h>.
AH_VERBATIM([_GNU_SOURCE], [#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif])
AM_PROG_AR
LT_INIT([win32-dll pic-only])
AC_OPENMP # for the threaded memcpy that `ragged bench` compares with; the library has its own threads
AC_SEARCH_LIBS([log], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

RG_COMPILER_FLAGS
RG_CHECK_OPENCL
RG_CHECK_X86_DISPATCH

PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([CMOCKA], [test "$have_cmocka" = yes])

RG_CHECK_MPI
AC_CHECK_TOOLS([DOC_CXX], [g++ clang++ c++]) # compiles the manual's examples as C++

# tests/robust intercepts the library's calls to the allocator and to the ICD loader.
AS_CASE([$host_os:$have_cmocka:$enable_static], [linux*:yes:yes], [robust=yes], [robust=no])
AM_CONDITIONAL([ROBUST_TESTS], [test "$robust" = yes])
AM_CONDITIONAL([FAULT_LAYER], [test "$ac_cv_header_CL_cl_layer_h:$enable_shared" = yes:yes])

AC_CONFIG_FILES([Makefile packaging/ragged.pc])
AC_OUTPUT

AC_MSG_NOTICE([OpenCL: $have_opencl, cmocka: $have_cmocka, MPI: $have_mpi])
