add_folders()

add_executable(schedctl main.cpp)
target_link_libraries(schedctl PRIVATE commands)
link_abseil_statically(schedctl)
link_cxx_statically(schedctl)
