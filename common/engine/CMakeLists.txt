folder_library(engine job absl::btree absl::flat_hash_map absl::flat_hash_set)
