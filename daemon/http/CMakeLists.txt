add_executable(schedulerd-http main.cpp request.cpp transfer.cpp)
target_link_libraries(schedulerd-http PRIVATE protocol PkgConfig::curl)
