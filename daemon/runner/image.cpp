#include "daemon/runner/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <string_view>

#include "common/protocol/rendezvous.hpp"

namespace schedulerd::runner {
namespace {

using Variables = std::map<std::string_view, std::string>;

bool is_meant_for_the_daemon(std::string_view name) {
  static constexpr std::array<std::string_view, 10> names{
      "NOTIFY_SOCKET",  "WATCHDOG_PID",   "WATCHDOG_USEC", "LISTEN_FDS",       "LISTEN_PID",
      "LISTEN_FDNAMES", "JOURNAL_STREAM", "INVOCATION_ID", "SYSTEMD_EXEC_PID", "SCHEDULERD_RUNNER_SOCKET"};
  return std::ranges::find(names, name) != names.end();
}

Variables variables_of(const protocol::Start& start, const Account& account) {
  const char* language = std::getenv("LANG");
  Variables identity{
      {"HOME", account.home}, {"USER", account.name}, {"LOGNAME", account.name}, {"SHELL", account.shell}};
  Variables variables{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                      {"LANG", language != nullptr && *language != '\0' ? language : "C.UTF-8"}};
  // The daemon's HOME is right only for a run that has the daemon's user.
  const bool named_user = !start.process.user.empty();
  for (const auto& [name, value] : start.inherited) {
    if (!is_meant_for_the_daemon(name) && !(named_user && identity.contains(name))) variables[name] = value;
  }
  variables.merge(identity);
  variables["SCHEDULERD_JOB"] = start.job;
  variables["SCHEDULERD_RUN"] = std::to_string(start.key.id);
  variables["SCHEDULERD_ATTEMPT"] = std::to_string(start.key.attempt);
  variables["SCHEDULERD_DUE"] = format_utc(start.due);
  variables["SCHEDULERD_SOCKET"] = start.control_socket;
  for (const auto& [name, value] : start.process.environment) variables[name] = value;
  return variables;
}

Words candidates_for(const std::string& program, std::string_view path) {
  if (program.empty() || program.find('/') != std::string::npos) return {program};
  Words candidates;
  for (std::size_t from = 0; from <= path.size();) {
    const std::string_view folder = path.substr(from, path.find(':', from) - from);
    candidates.push_back(fmt::format("{}/{}", folder.empty() ? "." : folder, program));
    from += folder.size() + 1;
  }
  return candidates;
}

}  // namespace

TextArray::TextArray(Words texts) : texts_(std::make_unique<Words>(std::move(texts))) {
  pointers_.reserve(texts_->size() + 1);
  for (const std::string& text : *texts_) pointers_.push_back(text.c_str());
  pointers_.push_back(nullptr);
}

Result<Words> command_line(const protocol::Start& start) {
  Words command = start.process.wrapper;
  const auto append = [&](const Words& words) { command.insert(command.end(), words.begin(), words.end()); };
  if (const auto* words = std::get_if<Words>(&start.action)) {
    if (words->empty()) return Error{"the command is empty"};
    append(*words);
  } else if (const auto* shell = std::get_if<ShellText>(&start.action)) {
    append(start.process.shell.empty() ? Words{"/bin/bash", "-o", "pipefail", "-c"} : start.process.shell);
    command.push_back(shell->text);
  } else {
    auto program = protocol::find_program("schedulerd-http");
    if (!program) return program.error();
    command.push_back(*std::move(program));
  }
  return command;
}

Image make_image(const Words& command, const protocol::Start& start, const Account& account,
                 const NamedValues& secrets) {
  Variables variables = variables_of(start, account);
  for (const auto& [name, value] : secrets) variables[name] = value;
  Words entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return {candidates_for(command.front(), variables["PATH"]), TextArray{command}, TextArray{std::move(entries)}};
}

}  // namespace schedulerd::runner
