#include "daemon/app/options.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <map>

#include "common/base/places.hpp"

namespace schedulerd {

std::variant<Options, int> read_options(int argc, char** argv) {
  const std::map<std::string, Level> levels{{"debug", Level::debug},
                                            {"info", Level::info},
                                            {"warn", Level::warning},
                                            {"warning", Level::warning},
                                            {"error", Level::error}};
  Options options{default_config_dir(), default_state_dir(), default_socket_path()};
  std::string level = "info";

  CLI::App app{"Runs jobs on time, and records what became of each due time. Stays in the foreground.", "schedulerd"};
  app.footer("Example:\n  schedulerd --config-dir ./config --state-dir ./state --socket ./control.sock");
  app.set_version_flag("--version", "schedulerd " SCHEDULERD_VERSION);
  app.option_defaults()->always_capture_default()->take_last();
  app.add_option("--config-dir", options.config_directory, "Holds schedulerd.json and jobs.d")->type_name("DIR");
  app.add_option("--state-dir", options.state_directory, "Holds the history and the output of runs")->type_name("DIR");
  app.add_option("--socket", options.socket, "Where schedctl connects")->type_name("PATH");
  app.add_option("--log-level", level, "debug, info, warning or error")
      ->type_name("LEVEL")
      ->transform(CLI::IsMember(levels, CLI::ignore_case).description(""));
  app.add_flag("--container", options.container,
               "For a sidecar or pid 1: jobs inherit the environment, their output goes to stdout, and TERM ends them");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome) == 0 ? 0 : 2;
  }
  options.log_level = levels.at(level);
  for (std::string* path : {&options.config_directory, &options.state_directory, &options.socket}) {
    *path = std::filesystem::absolute(*path);
    while (path->size() > 1 && path->back() == '/') path->pop_back();
  }
  return options;
}

}  // namespace schedulerd
