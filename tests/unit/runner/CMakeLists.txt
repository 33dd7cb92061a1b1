folder_test(runner protocol)
add_dependencies(runner_test schedulerd-runner)
