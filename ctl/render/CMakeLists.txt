folder_library(render job schedule base)
