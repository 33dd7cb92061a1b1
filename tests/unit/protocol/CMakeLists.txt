folder_test(protocol protocol)
