folder_library(control host)
