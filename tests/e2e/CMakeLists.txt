# Debian's interpreter is the one that has Debian's pytest.
add_test(NAME e2e COMMAND /usr/bin/python3 -m pytest --numprocesses=auto ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(e2e PROPERTIES
  LABELS e2e
  RUN_SERIAL ON
  ENVIRONMENT SCHEDULERD_BIN=${PROJECT_BINARY_DIR}/bin
  ENVIRONMENT_MODIFICATION PATH=path_list_append:${PROJECT_SOURCE_DIR}/build/tools/usr/bin)
