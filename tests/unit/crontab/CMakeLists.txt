folder_test(crontab crontab)
