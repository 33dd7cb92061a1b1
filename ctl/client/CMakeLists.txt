folder_library(client base)
