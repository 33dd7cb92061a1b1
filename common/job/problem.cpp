#include "common/job/problem.hpp"

#include <algorithm>

#include "common/base/text.hpp"

namespace schedulerd {

Error Problem::error() const {
  Error placed{message, remedy};
  if (!field.empty()) placed = placed.at(printable(field));
  if (!job.empty()) placed = placed.at("job " + in_quotes(job));
  if (!file.empty()) placed = placed.at(printable(file));
  return is_error() ? placed : placed.at("warning");
}

bool has_errors(std::span<const Problem> problems) { return std::ranges::any_of(problems, &Problem::is_error); }

Json to_json(const Problem& problem) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json{} : Json{text}; };
  return Json::Object{{"severity", problem.is_error() ? "error" : "warning"},
                      {"file", or_null(problem.file)},
                      {"job", or_null(problem.job)},
                      {"field", or_null(problem.field)},
                      {"message", problem.message},
                      {"remedy", or_null(problem.remedy)},
                      {"text", problem.text()}};
}

Json to_json(const Problems& problems) {
  Json::Array items;
  for (const Problem& problem : problems) items.push_back(to_json(problem));
  return items;
}

}  // namespace schedulerd
