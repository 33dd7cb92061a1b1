# The shared fmt would bring the shared C++ library back into schedctl, but it is quicker to compile against.
folder_library(base $<IF:$<CONFIG:Debug>,fmt::fmt,fmt::fmt-header-only> absl::strings Boost::headers
               nlohmann_json::nlohmann_json)
