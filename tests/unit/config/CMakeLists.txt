folder_test(config config)
