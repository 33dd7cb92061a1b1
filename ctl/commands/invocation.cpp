#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

Json list_or_null(std::span<const std::string> texts) {
  return texts.empty() ? Json{} : Json::Array{texts.begin(), texts.end()};
}

}  // namespace

void Invocation::print_json(const Json& value) const { print_line(terminal.columns ? value.pretty() : value.dump()); }

int Invocation::relay(std::string_view method, const Json::Object& parameters) {
  if (terminal.columns) {
    print_json(daemon.call(method, parameters));
  } else {
    print_line(daemon.call_for_text(method, parameters));
  }
  return exit_ok;
}

void Invocation::say(std::string_view text, Tone tone) const {
  for (const std::string& line : lines_of(text)) print_line(terminal.paint(tone, wrapped(line, 0, terminal.columns)));
}

Json::Object Invocation::selection(Json::Object others) const {
  others.emplace_back("jobs", list_or_null(arguments.operands));
  others.emplace_back("tags", list_or_null(arguments.texts("--tag")));
  if (arguments.flag("--all")) others.emplace_back("all", true);
  return others;
}

Json::Object Invocation::explicit_selection(Json::Object others) const {
  const bool some = !arguments.operands.empty() || arguments.has("--tag");
  if (!some && !arguments.flag("--all")) misuse("no job is named");
  if (some && arguments.flag("--all")) misuse("--all does not go with names or tags");
  return selection(std::move(others));
}

Json::Member Invocation::job_or_run() const {
  const std::string& operand = arguments.operands.at(0);
  if (const auto run = whole_number(operand)) return {"run", *run};
  return {"job", operand};
}

}  // namespace schedulerd::ctl
