folder_library(crontab schedule)
