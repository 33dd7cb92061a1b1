folder_test(control control)
