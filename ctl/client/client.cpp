#include "ctl/client/client.hpp"

#include <fmt/core.h>

#include <thread>

#include "ctl/client/failure.hpp"

namespace schedulerd::ctl {
namespace {

constexpr Duration longest_restart = 1min;
constexpr Duration reconnect_interval = 100ms;

Error refusal_in(const Json& error) {
  std::string problems;
  for (const Json& problem : error["data"]["problems"].items()) {
    if (!problems.empty()) problems += '\n';
    problems += problem["text"].text();
  }
  if (!problems.empty()) return {problems};
  return {std::string{error["message"].text()}, std::string{error["data"]["remedy"].text()}};
}

Json read_message(std::string_view line, const JsonStream& stream = {}) {
  Result<Json> message = parse_json(line, stream);
  if (!message || !message->if_object()) {
    throw Failure{{"the answer is not JSON-RPC", "is this the socket of schedulerd?"}};
  }
  if (const Json& error = (*message)["error"]; !error.is_null()) throw Failure{refusal_in(error)};
  return *std::move(message);
}

Json result_of(Json message) {
  for (auto& [name, member] : *message.if_object()) {
    if (name == "result") return std::move(member);
  }
  return {};
}

}  // namespace

void Client::connect() {
  if (!socket_) socket_ = usual_socket();
  if (!connection_) connection_.emplace(*socket_, patience_);
}

void Client::request(std::string_view method, const Json::Object& parameters) {
  std::string line = fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"{}","params":{{)", method);
  for (const auto& [name, value] : parameters) {
    if (value.is_null()) continue;
    line += fmt::format(R"({}"{}":)", line.back() == '{' ? "" : ",", name);
    value.dump_to(line);
  }
  connect();
  connection_->send(line + "}}\n");
}

Json Client::call(std::string_view method, const Json::Object& parameters, const Meanwhile& meanwhile) {
  request(method, parameters);
  while (true) {
    Json message = read_message(connection_->receive(meanwhile.while_idle));
    if (message["method"].is_null()) return result_of(std::move(message));
    if (meanwhile.on_notification) meanwhile.on_notification(message["params"]);
  }
}

void Client::call_for_each(std::string_view method, const Json::Object& parameters,
                           const std::function<void(const Json& item)>& take) {
  request(method, parameters);
  const auto take_item = [&](const Json& item, const Json&) {
    take(item);
    return true;
  };
  read_message(connection_->receive({}), {"result", take_item});
}

std::string_view Client::call_for_text(std::string_view method, const Json::Object& parameters) {
  constexpr std::string_view opening = R"({"jsonrpc":"2.0","id":1,"result":)";
  request(method, parameters);
  const std::string_view line = connection_->receive({});
  if (line.starts_with(opening)) return line.substr(opening.size(), line.size() - opening.size() - 1);
  result_text_ = result_of(read_message(line)).dump();
  return result_text_;
}

void Client::listen(const Meanwhile& meanwhile) {
  while (true) meanwhile.on_notification(read_message(connection_->receive(meanwhile.while_idle))["params"]);
}

void Client::across_restarts(const std::function<void()>& work, const std::function<void()>& on_loss) {
  connect();
  Uptime deadline;
  while (true) {
    try {
      return work();
    } catch (const Failure& failure) {
      if (failure.status != exit_no_daemon) throw;
      if (connection_) {
        connection_.reset();
        deadline = read_clocks().uptime + longest_restart;
        on_loss();
      } else if (read_clocks().uptime > deadline) {
        throw;
      }
    }
    std::this_thread::sleep_for(reconnect_interval);
  }
}

}  // namespace schedulerd::ctl
