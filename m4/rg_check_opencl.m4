# RG_CHECK_OPENCL
#
# Adds --without-opencl. Sets have_opencl, defines RG_HAVE_OPENCL, substitutes CLBLAST_LIBS, and
# sets the conditionals OPENCL and CLBLAST.
AC_DEFUN([RG_CHECK_OPENCL], [
# Only the headers are needed: the ICD loader and CLBlast are loaded at run time.
AC_ARG_WITH([opencl], [AS_HELP_STRING([--without-opencl], [build the plain C back end alone])],
            [], [with_opencl=check])
have_opencl=no
AS_IF([test "$with_opencl" != no],
      [AC_CHECK_HEADERS([CL/cl.h OpenCL/opencl.h], [have_opencl=yes; break], [],
                        [#define CL_TARGET_OPENCL_VERSION 120])])
AS_IF([test "$have_opencl" = yes],
      [AC_DEFINE([RG_HAVE_OPENCL], [1], [Build the OpenCL back end.])
       AC_CHECK_HEADER([clblast_c.h], [], [], [#define CL_TARGET_OPENCL_VERSION 120])
       AC_CHECK_HEADER([CL/cl_layer.h], [], [], [#define CL_TARGET_OPENCL_VERSION 300])],
      [test "$with_opencl" = yes], [AC_MSG_ERROR([the OpenCL headers were not found])])
AM_CONDITIONAL([OPENCL], [test "$have_opencl" = yes])

# The own_queue example and one test call OpenCL and CLBlast themselves, so they link them.
AS_CASE([$host_os], [darwin*], [opencl_libs="-framework OpenCL"], [opencl_libs=-lOpenCL])
CLBLAST_LIBS=
AS_IF([test "$ac_cv_header_clblast_c_h" = yes],
      [AC_CHECK_LIB([clblast], [CLBlastSgemm], [CLBLAST_LIBS="-lclblast $opencl_libs"], [],
                    [$opencl_libs])])
AC_SUBST([CLBLAST_LIBS])
AM_CONDITIONAL([CLBLAST], [test -n "$CLBLAST_LIBS"])
])
