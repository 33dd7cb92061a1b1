folder_test(job job)
