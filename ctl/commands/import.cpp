#include "common/base/text.hpp"
#include "common/crontab/crontab.hpp"
#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

int import_files(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.operands[0] != "crontab")
    misuse("cannot import " + in_quotes(arguments.operands[0]), "only \"crontab\" is known");
  arguments.allow_one_of("--system", "--user");
  std::vector<CrontabFile> files;
  for (const std::string& path : std::span{arguments.operands}.subspan(1)) {
    files.push_back({path == "-" ? "stdin" : path, must(read_input(path, max_crontab_size))});
  }

  const CrontabImport imported =
      import_crontabs(files, {arguments.flag("--system"), arguments.text("--user").value_or("")});
  call.json ? call.print_json(imported.job_file) : print_line(imported.job_file.pretty());
  int status = exit_ok;
  for (const CrontabProblem& problem : imported.problems) {
    const bool left_out = problem.severity == CrontabProblem::Severity::error;
    complain((left_out ? problem.error : problem.error.at("warning")).text());
    if (left_out) status = exit_failed;
  }
  return status;
}

}  // namespace

Command import_command() {
  return {.usage = "crontab [--system|--user USER] FILE...",
          .about =
              "The jobs do what cron would. FILE may be - for stdin. A line that cannot be carried over is reported, "
              "and the exit status is then 1.",
          .examples = {"crontab -l | schedctl import crontab --user \"$USER\" - > mine.json",
                       "schedctl import crontab --system /etc/cron.d/* > system.json"},
          .operands = {2, any_number, Operands::Kind::files},
          .options = {{"--system", "", "Each line has a user field, as in /etc/crontab"},
                      {"--user", "USER", "Whose crontab it is"}},
          .run = import_files};
}

}  // namespace schedulerd::ctl
