folder_library(config job absl::flat_hash_map absl::flat_hash_set Threads::Threads PkgConfig::lz4)
