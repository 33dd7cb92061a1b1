folder_library(commands client render config crontab engine job schedule base CLI11::CLI11)
