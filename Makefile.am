ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(srcdir)/include
AM_CFLAGS = -std=c11 -ffp-contract=off $(WARN_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
noinst_DATA =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md docs

TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = $(SHELL)
# Tests never use the user's program cache. Several build trees can share one TEST_CACHE_DIR.
TEST_CACHE_DIR = $(abs_builddir)/test-cache
AM_TESTS_ENVIRONMENT = EXEEXT='$(EXEEXT)' MPIRUN='$(MPIRUN)' RAGGED_CACHE_DIR='$(TEST_CACHE_DIR)'; \
	export EXEEXT MPIRUN RAGGED_CACHE_DIR;

clean-local:
	rm -rf test-cache

include src/local.am
include src/cli/local.am
include examples/local.am
include examples/generate/local.am
include bench/local.am
include tests/local.am
include tests/robust/local.am
include python/local.am
include packaging/local.am
