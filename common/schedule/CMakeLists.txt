folder_library(schedule base absl::time)
