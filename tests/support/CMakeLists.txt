add_executable(faulty_daemon faulty_daemon.cpp)
target_link_libraries(faulty_daemon PRIVATE app)
