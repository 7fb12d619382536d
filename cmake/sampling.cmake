# libstacktick, which needs nothing but libc.
find_package(Threads REQUIRED)

stacktick_part(st_signal_safe core unwind capture)
# Binds imports at load: lazy binding would run the loader in a signal handler, on a large frame.
target_compile_options(st_signal_safe PRIVATE -fno-plt)
# Pairing up loads of fields that were just stored one by one stalls the processor.
target_compile_options(st_signal_safe PRIVATE -fno-tree-slp-vectorize)
stacktick_part(st_sampler sampler inject)
stacktick_part(st_embedded sampler/embedded)
stacktick_library(stacktick st_signal_safe st_sampler st_embedded)
