folder_library(job schedule absl::flat_hash_set absl::hash)
