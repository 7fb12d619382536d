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

# libstacktick-java-poller, for programs that embed a JVM.
add_library(stacktick_java_poller SHARED ${poller} ../common/java_names.c ../common/text.c ../common/bytes.c)
target_include_directories(stacktick_java_poller PRIVATE ..
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(stacktick_java_poller SYSTEM PUBLIC "$<BUILD_INTERFACE:${jdk_headers}>")
target_link_libraries(stacktick_java_poller PUBLIC stacktick PRIVATE Threads::Threads)
set_target_properties(stacktick_java_poller PROPERTIES OUTPUT_NAME stacktick-java-poller
                      VERSION ${PROJECT_VERSION} SOVERSION 0)

# libstacktick-jvmti, for -agentpath. The HotSpot walker names its CPU samples.
set(walker ${sources})
list(FILTER walker INCLUDE REGEX /adapters/\(hotspot|common\)/)
add_library(stacktick_jvmti MODULE agentpath/agent.c agentpath/options.c ${walker})
target_include_directories(stacktick_jvmti PRIVATE ..)
target_link_libraries(stacktick_jvmti PRIVATE stacktick_java_poller stacktick_profile)
target_link_options(stacktick_jvmti PRIVATE LINKER:-z,now,-z,nodelete)
set_target_properties(stacktick_jvmti PROPERTIES OUTPUT_NAME stacktick-jvmti)

find_library(STACKTICK_LIBJVM jvm PATHS ${STACKTICK_JDK} PATH_SUFFIXES lib/server NO_DEFAULT_PATH)
if(STACKTICK_TESTS AND STACKTICK_LIBJVM)
  add_library(st_embeds_jvm INTERFACE)
  target_link_libraries(st_embeds_jvm INTERFACE stacktick_java_poller stacktick_profile ${STACKTICK_LIBJVM})
  add_executable(jvm_host ${PROJECT_SOURCE_DIR}/examples/jvm_host.c)
  target_link_libraries(jvm_host PRIVATE st_embeds_jvm)
  set_target_properties(jvm_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()
