folder_library(report store engine)
