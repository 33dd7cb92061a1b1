folder_library(store job protocol absl::flat_hash_map SQLite::SQLite3 Threads::Threads)
