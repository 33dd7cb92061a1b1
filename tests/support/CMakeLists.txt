add_executable(faulty_daemon faulty_daemon.cpp)
target_link_libraries(faulty_daemon PRIVATE app)

# It looks for the runner where an installed daemon does.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)
file(CREATE_LINK ../../bin ${PROJECT_BINARY_DIR}/tests/libexec/schedulerd SYMBOLIC)
