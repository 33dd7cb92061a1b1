folder_test(base base)
