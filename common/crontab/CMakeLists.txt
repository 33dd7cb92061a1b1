folder_library(crontab schedule absl::flat_hash_map)
