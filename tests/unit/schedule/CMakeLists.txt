folder_test(schedule schedule)
