folder_library(app cluster control host report store config engine protocol CLI11::CLI11)

add_executable(schedulerd main.cpp)
target_link_libraries(schedulerd PRIVATE app)
link_abseil_statically(schedulerd)
link_cxx_statically(schedulerd)
