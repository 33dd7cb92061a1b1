# The shared spdlog would bring the shared C++ library back into schedulerd, but it is quicker to compile against.
folder_library(host base Boost::headers $<IF:$<CONFIG:Debug>,spdlog::spdlog,spdlog::spdlog_header_only>
               PkgConfig::systemd Threads::Threads)
