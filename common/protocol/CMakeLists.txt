folder_library(protocol base)
