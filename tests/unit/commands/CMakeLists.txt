folder_test(commands commands)
