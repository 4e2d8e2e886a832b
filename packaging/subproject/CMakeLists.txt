# An application that builds libragged from the git URL RAGGED_URL; see scripts/subproject.sh.
cmake_minimum_required(VERSION 3.16)
project(subproject C)

include(FetchContent)
FetchContent_Declare(ragged GIT_REPOSITORY ${RAGGED_URL} GIT_TAG ${RAGGED_COMMIT})
FetchContent_MakeAvailable(ragged)

add_executable(consumer ../consumer/consumer.c)
target_link_libraries(consumer PRIVATE ragged::ragged)
