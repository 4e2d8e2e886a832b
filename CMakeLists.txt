# Builds ragged::ragged for FetchContent and add_subdirectory. Autotools is the main build: it also
# builds the tool and the tests, and installs. Both read the file lists in src/sources.am.
cmake_minimum_required(VERSION 3.16)

file(STRINGS include/ragged/status.h version_line REGEX "#define RG_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(ragged VERSION ${version} LANGUAGES C)

option(RAGGED_OPENCL "Build the OpenCL back end if the OpenCL headers are found" ON)
option(RAGGED_DISPATCH "Also build AVX2 and AVX-512 kernels, selected at run time" ON)

if(MSVC)
  message(FATAL_ERROR "libragged needs GCC or Clang with POSIX threads, such as mingw-w64")
endif()

include(CheckCSourceCompiles)
include(CheckIncludeFile)
include(CMakePushCheckState)
find_package(Threads REQUIRED)

# Sets `output` to the paths of the list `name` in src/sources.am.
function(ragged_read_source_list output name)
  file(READ src/sources.am text)
  if(NOT text MATCHES "\n${name} =(([^\n]*\\\\\r?\n)*[^\n]*)")
    message(FATAL_ERROR "src/sources.am does not define ${name}")
  endif()
  string(REGEX MATCHALL "[^\\\\ \t\r\n]+" paths "${CMAKE_MATCH_1}")
  set(${output} ${paths} PARENT_SCOPE)
endfunction()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/sources.am)

# The flags below are those of src/local.am and m4/.
function(ragged_configure_target target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD OFF)
  target_include_directories(${target} BEFORE PRIVATE "${PROJECT_BINARY_DIR}/private" include src .)
  target_compile_definitions(${target} PRIVATE RG_BUILDING)
  # With no build type, CMake would not optimise.
  target_compile_options(${target} PRIVATE -ffp-contract=off $<$<CONFIG:>:-O2>)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE
      -ftree-vectorize -fvect-cost-model=dynamic -funswitch-loops)
  endif()
endfunction()

# Compiles the host kernels for one instruction set. Further arguments are compiler flags.
function(ragged_add_kernels name)
  ragged_read_source_list(sources HOST_KERNEL_SOURCES)
  add_library(ragged_kernels_${name} OBJECT ${sources})
  ragged_configure_target(ragged_kernels_${name})
  target_compile_options(ragged_kernels_${name} PRIVATE
    -fno-strict-aliasing -fno-trapping-math -fno-math-errno ${ARGN})
  target_sources(ragged PRIVATE $<TARGET_OBJECTS:ragged_kernels_${name}>)
endfunction()

ragged_read_source_list(library_sources LIBRARY_SOURCES)
add_library(ragged ${library_sources})
add_library(ragged::ragged ALIAS ragged)
ragged_configure_target(ragged)
set_target_properties(ragged PROPERTIES DEFINE_SYMBOL DLL_EXPORT VERSION 0.0.0 SOVERSION 0)
target_include_directories(ragged INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(ragged PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
ragged_add_kernels(baseline)
set(config "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE 1\n#endif\n")

set(avx2_flags -mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt -mfma -mf16c)
if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  list(APPEND avx2_flags -Wa,-muse-unaligned-vector-move)
endif()
set(avx512_flags ${avx2_flags}
  -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi2 -mprefer-vector-width=512)
if(RAGGED_DISPATCH)
  cmake_push_check_state(RESET)
  list(JOIN avx512_flags " " CMAKE_REQUIRED_FLAGS)
  check_c_source_compiles("#include <immintrin.h>
    int main(void) { return (int)_pext_u64(__builtin_cpu_supports(\"avx512vbmi2\"), 1); }"
    RAGGED_HAVE_X86)
  cmake_pop_check_state()
endif()
if(RAGGED_DISPATCH AND RAGGED_HAVE_X86)
  string(APPEND config "#define RG_HAVE_X86 1\n")
  ragged_add_kernels(avx2 -DRG_ISA_SUFFIX=_avx2 ${avx2_flags})
  ragged_add_kernels(avx512 -DRG_ISA_SUFFIX=_avx512 ${avx512_flags})
endif()

# Only the headers are needed: the ICD loader and CLBlast are loaded at run time.
if(RAGGED_OPENCL AND NOT RAGGED_HAVE_OPENCL)
  unset(RAGGED_HAVE_OPENCL CACHE)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_DEFINITIONS -DCL_TARGET_OPENCL_VERSION=120)
  if(OpenCL_INCLUDE_DIR)
    set(CMAKE_REQUIRED_INCLUDES "${OpenCL_INCLUDE_DIR}")
  endif()
  if(APPLE)
    check_include_file(OpenCL/opencl.h RAGGED_HAVE_OPENCL)
  else()
    check_include_file(CL/cl.h RAGGED_HAVE_OPENCL)
  endif()
  cmake_pop_check_state()
endif()
if(RAGGED_OPENCL AND RAGGED_HAVE_OPENCL)
  string(APPEND config "#define RG_HAVE_OPENCL 1\n")
  ragged_read_source_list(opencl_sources OPENCL_SOURCES)
  ragged_read_source_list(embedded_files EMBEDDED_SOURCES)
  set(embedded_source "${PROJECT_BINARY_DIR}/embedded_sources.c")
  add_custom_command(OUTPUT "${embedded_source}"
    COMMAND sh src/backend/opencl/embed.sh . ${embedded_files} > "${embedded_source}"
    DEPENDS src/backend/opencl/embed.sh ${embedded_files}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)
  target_sources(ragged PRIVATE ${opencl_sources} "${embedded_source}")
  if(OpenCL_INCLUDE_DIR)
    target_include_directories(ragged SYSTEM PUBLIC "$<BUILD_INTERFACE:${OpenCL_INCLUDE_DIR}>")
  endif()
else()
  target_sources(ragged PRIVATE src/backend/opencl/none.c)
  message(STATUS "libragged: building without OpenCL, so only the host device is available")
endif()

file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/private/config.h" CONTENT "${config}")
