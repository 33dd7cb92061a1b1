# Built only on request: tests/bench/run asks for the target `bench`.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  return()
endif()

add_executable(bench_micro EXCLUDE_FROM_ALL micro.cpp)
target_link_libraries(bench_micro PRIVATE benchmark::benchmark engine)

add_executable(bench_floor EXCLUDE_FROM_ALL floor.cpp)

# Static, so that loading it adds as little as can be to what is measured.
add_executable(bench_probe EXCLUDE_FROM_ALL probe.cpp)
set_target_properties(bench_probe PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(bench_probe PRIVATE -static)

add_custom_target(bench DEPENDS bench_micro bench_floor bench_probe slow_disk)
