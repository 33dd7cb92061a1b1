#include "common/crontab/crontab.hpp"

#include <set>

#include "common/job/read.hpp"
#include "tests/fuzz/fuzzer.hpp"

void schedulerd::fuzz(std::string_view input) {
  const std::vector<CrontabFile> files{{"crontab", std::string{input}}};
  for (const bool system : {false, true}) {
    const CrontabImport imported = import_crontabs(files, {.system = system});
    for (const CrontabProblem& problem : imported.problems) require_readable(problem.error.message);
    require(*parse_json(imported.job_file.pretty()) == imported.job_file, "no byte is lost in printing");

    std::set<std::string_view> names;
    for (const Json& object : imported.job_file["jobs"].items()) {
      const auto job = read_job(object);
      require(static_cast<bool>(job), job ? "" : job.error().message);
      require(names.insert(object["name"].text()).second, "names are unique");
    }
  }
}
