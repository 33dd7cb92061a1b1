add_library(slow_disk MODULE slow_disk.cpp)
set_target_properties(slow_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# It is loaded ahead of a sanitizer's run-time library, so it must not need one.
target_compile_options(slow_disk PRIVATE -fno-sanitize=all)
target_link_options(slow_disk PRIVATE -fno-sanitize=all)
