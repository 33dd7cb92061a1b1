folder_library(host base Boost::headers spdlog::spdlog PkgConfig::systemd Threads::Threads)
