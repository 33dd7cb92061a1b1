add_folders()

add_executable(schedctl main.cpp)
target_link_libraries(schedctl PRIVATE commands)

# Loading Abseil's dozen shared libraries would be a third of a short command's time. Its archives come first and
# whole, so the shared ones are not needed, and --gc-sections drops what is not used.
foreach(part strings strings_internal time time_zone hash city low_level_hash raw_hash_set int128 base spinlock_wait
             raw_logging_internal throw_delegate)
  find_library(absl_${part}_archive libabsl_${part}.a)
  if(absl_${part}_archive)
    target_link_options(schedctl PRIVATE -Wl,--whole-archive,${absl_${part}_archive},--no-whole-archive)
  endif()
endforeach()
