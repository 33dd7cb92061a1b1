option(BUILD_FUZZERS "Build the libFuzzer targets; use the preset `fuzz`" OFF)
if(NOT BUILD_FUZZERS)
  return()
endif()

add_custom_target(fuzzers)
function(fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

fuzzer(cron schedule)
fuzzer(crontab crontab job)
fuzzer(duration schedule)
fuzzer(job_file config)
fuzzer(json base)
fuzzer(request base)
fuzzer(time schedule)

# Not the whole of `control`: clang 14 cannot instrument its coroutines.
target_sources(fuzz_request PRIVATE ${PROJECT_SOURCE_DIR}/daemon/control/request.cpp)
