# The polling sampler needs only a JDK's headers, so any version will do. Configure with
# -DSTACKTICK_JDK=FOLDER to choose one, or with OFF to leave the sampler out.
if(NOT DEFINED STACKTICK_JDK OR STACKTICK_JDK MATCHES NOTFOUND)
  find_program(STACKTICK_JAVAC javac)
  get_filename_component(javac ${STACKTICK_JAVAC} REALPATH)
  get_filename_component(javac_home ${javac}/../.. ABSOLUTE)
  find_path(STACKTICK_JDK include/jvmti.h PATHS ENV JAVA_HOME ${javac_home} NO_DEFAULT_PATH)
endif()
if(NOT STACKTICK_JDK)
  message(STATUS "With no JDK, the polling sampler for Java is left out")
  return()
endif()

set(poller poller.c polling.c ring.c sites.c)
set(jdk_headers ${STACKTICK_JDK}/include ${STACKTICK_JDK}/include/linux)

target_sources(st_adapters PRIVATE ${poller} fallback.c)
target_include_directories(st_adapters PRIVATE include)
target_include_directories(st_adapters SYSTEM PRIVATE ${jdk_headers})
target_compile_definitions(st_adapters PRIVATE ST_HAS_JDK)
