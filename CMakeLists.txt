cmake_minimum_required(VERSION 3.20)
project(stacktick VERSION 0.1.0 DESCRIPTION "A sampling profiler for Linux" LANGUAGES C ASM)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" STACKTICK_TOP_LEVEL)
option(STACKTICK_TESTS "Build the tests, examples and benchmarks" ${STACKTICK_TOP_LEVEL})
option(STACKTICK_WERROR "Treat warnings as errors" OFF)
option(STACKTICK_FUZZ "Build the libFuzzer targets, with clang" OFF)
set(STACKTICK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(GNUInstallDirs)
include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

if(STACKTICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
