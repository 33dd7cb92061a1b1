#include "common/base/text.hpp"
#include "common/config/limits.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/commands/job_options.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

Json::Object job_from_file(const Arguments& arguments) {
  if (!arguments.operands.empty() || !fields_from(arguments).is_null()) {
    misuse("--file does not go with a name, a program or a job's options", "put them in the file");
  }
  const std::string path = arguments.required("--file");
  const std::string text = must(read_input(path, max_job_file_bytes));
  return {{"text", Json::from_bytes(text)}, {"file", path == "-" ? Json{} : Json{path}}};
}

Json::Object job_from_options(const Arguments& arguments) {
  if (arguments.operands.empty()) misuse("the job's name is missing");
  Json job = fields_from(arguments);
  require_action(job);
  return {{"job", job.add("name", Json::from_bytes(arguments.operands[0]))}};
}

void warn_of_relative_program(const Arguments& arguments) {
  if (arguments.words.empty() || arguments.has("--working-directory")) return;
  const std::string& program = arguments.words.front();
  if (program.starts_with('/') || program.find('/') == std::string::npos) return;
  complain(Error{"warning: " + in_quotes(program) + " is looked for in the job's working directory, not in this one",
                 "give its whole path, or add --working-directory ."}
               .text());
}

int add(Invocation& call) {
  Json::Object parameters =
      call.arguments.has("--file") ? job_from_file(call.arguments) : job_from_options(call.arguments);
  parameters.emplace_back("replace", call.arguments.flag("--replace"));
  const Json result = call.daemon.call("add", parameters);
  if (call.json) {
    call.print_json(result);
  } else {
    for (const Json& job : result["jobs"].items()) call.say("added " + describe_prospect(job));
  }
  complain_of(result["problems"]);
  warn_of_relative_program(call.arguments);
  return exit_ok;
}

}  // namespace

Command add_command() {
  return {.usage =
              "NAME --cron EXPR|--fixed-rate DURATION|--fixed-delay DURATION|--at TIME [OPTION...] -- PROGRAM "
              "[ARGUMENT...]",
          .about = "The daemon stores it. Each field of a job file is an option here.",
          .examples = {"schedctl add backup --cron '30 2 * * *' --timeout 2h -- /usr/local/bin/backup",
                       "schedctl add poll --fixed-rate 5m --command 'fetch-feed | ingest'",
                       "schedctl add --file jobs.json --replace"},
          .operands = {.most = 1, .then_words = true},
          .options = with_field_options({{"--file", "FILE", "Add the jobs of a job file instead; - is stdin"},
                                         {"--replace", "", "Update an added job of the same name"}},
                                        Purpose::job),
          .run = add};
}

}  // namespace schedulerd::ctl
