folder_test(store store)
