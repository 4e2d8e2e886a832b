# RG_CHECK_MPI
#
# Adds --without-mpi. Sets have_mpi and the conditional MPI, and substitutes MPIRUN, MPI_CFLAGS and
# MPI_LIBS.
AC_DEFUN([RG_CHECK_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [omit the MPI example])],
            [], [with_mpi=check])
AC_ARG_VAR([MPIRUN], [the program that starts MPI jobs])
have_mpi=no
AS_IF([test "$with_mpi" != no],
      [AC_PATH_PROGS([MPIRUN], [mpirun mpiexec])
       for mpi_module in mpi-c ompi-c mpich; do
           PKG_CHECK_EXISTS([$mpi_module], [break])
       done
       PKG_CHECK_MODULES([MPI], [$mpi_module], [test -z "$MPIRUN" || have_mpi=yes], [:])])
AS_IF([test "$with_mpi:$have_mpi" = yes:no], [AC_MSG_ERROR([MPI was not found])])
AM_CONDITIONAL([MPI], [test "$have_mpi" = yes])
])
