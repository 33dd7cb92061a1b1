folder_test(sim engine)
