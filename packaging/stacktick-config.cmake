# Gives stacktick::stacktick and stacktick::stacktick_profile, and each of them with _static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/stacktick-targets.cmake")
