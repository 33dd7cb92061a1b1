folder_test(report report)
