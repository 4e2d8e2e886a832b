# An application outside the tree, which scripts/installed.sh builds against an installed libragged.
cmake_minimum_required(VERSION 3.11)
project(consumer C CXX)
find_package(ragged 0.1 REQUIRED)

foreach(kind ragged shared static)
  add_executable(c_${kind} consumer.c)
  add_executable(cxx_${kind} consumer.cpp)
  target_link_libraries(c_${kind} ragged::${kind})
  target_link_libraries(cxx_${kind} ragged::${kind})
endforeach()
