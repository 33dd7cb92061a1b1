#include "ctl/commands/batch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "ctl/commands/follow.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

constexpr std::size_t longest_task_line = std::size_t{1} << 20;
constexpr std::size_t tasks_per_request = 1000;
constexpr std::size_t bytes_per_request = std::size_t{256} << 10;

/// A request wraps its tasks in three levels, and one that is too deep would be refused with all of them.
constexpr std::size_t deepest_task = max_json_depth - 3;

std::size_t depth_of(const Json& value) {
  std::size_t below = 0;
  for (const Json& item : value.items()) below = std::max(below, depth_of(item));
  for (const auto& [key, member] : value.members()) below = std::max(below, depth_of(member));
  return below + 1;
}

/// A default gives way to the task's own value, and to the field that stands in its stead.
bool overrides(const Json& task, std::string_view field) {
  const auto has = [&](std::string_view key) { return !task[key].is_null(); };
  if (field == "in" || field == "at") return has("in") || has("at");
  if (field == "command" || field == "http") return has("command") || has("http");
  return has(field);
}

Result<Json> read_task(std::string_view line, const Json& defaults) {
  if (line.size() > longest_task_line) return Error{fmt::format("longer than {} bytes", longest_task_line)};
  Result<Json> task = parse_json(line);
  if (!task) {
    Error error = task.error();
    if (constexpr std::string_view place = "line 1, "; error.message.starts_with(place))
      error.message.erase(0, place.size());
    return error;
  }
  if (!task->if_object())
    return Error{fmt::format("expected an object, not {}", task->type_name()), R"(write {"command": "..."})"};
  if (depth_of(*task) > deepest_task) return Error{"nested too deep"};
  std::erase_if(*task->if_object(),
                [&](const Json::Member& own) { return own.second.is_null() && !defaults[own.first].is_null(); });
  for (const auto& [field, value] : defaults.members()) {
    if (!overrides(*task, field)) task->add(field, value);
  }
  return task;
}

/// Gathers lines into requests, and reports what becomes of each.
class Batch {
 public:
  Batch(Invocation& call, const Json& defaults)
      : call_(call), defaults_(defaults), defaults_bytes_(defaults.dump().size()) {}

  void take(std::string_view line) {
    ++line_number_;
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
    Result<Json> task = read_task(line, defaults_);
    if (!task) return refuse(line_number_, task.error());
    tasks_.push_back(*std::move(task));
    line_numbers_.push_back(line_number_);
    bytes_ += line.size() + defaults_bytes_;
    if (tasks_.size() == tasks_per_request || bytes_ >= bytes_per_request) send();
  }

  void send() {
    if (tasks_.empty()) return;
    Json::Object parameters;
    parameters.emplace_back("tasks", std::exchange(tasks_, {}));
    std::size_t answered = 0;
    try {
      call_.daemon.call_for_each("submitBatch", parameters,
                                 [&](const Json& answer) { report(line_numbers_.at(answered++), answer); });
    } catch (Failure& failure) {
      if (call_.json) records_.close();
      failure.error =
          failure.error.at(fmt::format("stopped at lines {} to {}", line_numbers_.front(), line_numbers_.back()));
      throw;
    }
    line_numbers_.clear();
    bytes_ = 0;
    flush_output();
  }

  int finish() {
    const Json ended = awaited_.empty() ? Json{} : final_records(call_, awaited_);
    if (call_.json) {
      for (const Json& record : ended.items()) records_.add(record.dump());
      records_.close();
    }
    const int status = status_of_runs(ended);
    return any_refused_ ? exit_failed : status;
  }

 private:
  void report(std::size_t line_number, const Json& answer) {
    if (const Json& error = answer["error"]; !error.is_null()) {
      return refuse(line_number, {std::string{error["message"].text()}, std::string{error["remedy"].text()}});
    }
    if (waits_) awaited_.push_back(answer["id"]);
    if (!call_.json) print_line(answer["id"].dump());
    if (call_.json && !waits_) records_.add(answer.dump());
    if (answer["outcome"].text() == name_of(Outcome::rejected)) refuse(line_number, {describe(record_from(answer))});
  }

  void refuse(std::size_t line_number, const Error& error) {
    any_refused_ = true;
    complain(error.at(fmt::format("schedctl: line {}", line_number)).text());
  }

  Invocation& call_;
  const Json& defaults_;
  std::size_t defaults_bytes_;
  bool waits_ = call_.arguments.flag("--wait");
  Json::Array awaited_;
  Json::Array tasks_;
  std::vector<std::size_t> line_numbers_;
  std::size_t bytes_ = 0;
  std::size_t line_number_ = 0;
  bool any_refused_ = false;
  PrintedArray records_;
};

}  // namespace

int submit_batch(Invocation& call, const Json& defaults) {
  Batch batch{call, defaults};
  std::string line;
  std::array<char, 65536> chunk;
  while (const ssize_t count = ::read(STDIN_FILENO, chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) throw Failure{os_error("read stdin")};
    for (std::string_view rest{chunk.data(), count < 0 ? 0 : static_cast<std::size_t>(count)}; !rest.empty();) {
      const std::size_t end = rest.find('\n');
      if (line.size() <= longest_task_line) line += rest.substr(0, end);
      if (end == std::string_view::npos) break;
      batch.take(std::exchange(line, {}));
      rest.remove_prefix(end + 1);
    }
    // The next read may wait for a slow writer, and what it has written must not wait with us.
    batch.send();
  }
  batch.take(line);
  batch.send();
  return batch.finish();
}

}  // namespace schedulerd::ctl
