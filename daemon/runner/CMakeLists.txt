# The runner is always resident, so it loads no library but libc: it builds the little that it needs of common/ itself.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(shared base/file base/places base/result base/text base/time protocol/messages protocol/output protocol/rendezvous)
list(TRANSFORM shared REPLACE ".+" "${PROJECT_SOURCE_DIR}/common/\\0.cpp")
add_executable(schedulerd-runner ${sources} ${shared})
target_link_libraries(schedulerd-runner PRIVATE fmt::fmt-header-only)
# Keeps fmt from bringing in the C++ locales.
target_compile_definitions(schedulerd-runner PRIVATE FMT_STATIC_THOUSANDS_SEPARATOR=0)
link_cxx_statically(schedulerd-runner)
