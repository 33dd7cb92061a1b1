folder_library(base fmt::fmt absl::strings nlohmann_json::nlohmann_json)
