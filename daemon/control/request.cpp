#include "daemon/control/request.hpp"

#include <fmt/core.h>

namespace schedulerd {
namespace {

constexpr std::size_t max_id_bytes = 1024;

bool is_id(const Json& id) {
  return id.is_null() || id.if_number() || (id.if_string() && id.text().size() <= max_id_bytes);
}

Request faulty(std::optional<Json> id, RpcCode code, Error error) {
  return {.id = std::move(id), .fault = Refusal{code, std::move(error)}};
}

Request read_request(Json& value) {
  const auto invalid = [](const Json& id, const char* message) {
    return faulty(id, RpcCode::bad_request, {message, R"(send one like {"jsonrpc":"2.0","id":1,"method":"ping"})"});
  };
  if (!value.if_object()) return invalid({}, "a request must be an object");
  if (!is_id(value["id"])) return invalid({}, "id must be a number or a short string");
  if (value["jsonrpc"].text() != "2.0") return invalid(value["id"], R"(jsonrpc must be "2.0")");
  if (!value["method"].if_string()) return invalid(value["id"], "method must be a string");

  Request request{.method = std::string{value["method"].text()}};
  for (auto& [key, member] : *value.if_object()) {
    if (key == "id" && !request.id) request.id = member;
    if (key == "params") request.params = std::move(member);
  }
  if (request.params == Json{Json::Array{}}) request.params = {};
  if (request.params.is_null() || request.params.if_object()) return request;
  return faulty(request.id, RpcCode::bad_parameters, {"params must be an object", "pass the parameters by name"});
}

}  // namespace

Json to_json(const Refusal& refusal) {
  Json data;
  if (!refusal.error.remedy.empty()) data.add("remedy", refusal.error.remedy);
  if (!refusal.problems.is_null()) data.add("problems", refusal.problems);
  Json error = Json::Object{{"code", static_cast<int>(refusal.code)}, {"message", refusal.error.message}};
  if (!data.is_null()) error.add("data", std::move(data));
  return error;
}

Message unreadable_message(RpcCode code, Error error) { return {.requests = {faulty(Json{}, code, std::move(error))}}; }

Message parse_message(std::string_view line) {
  auto document = parse_json(line);
  if (!document) return unreadable_message(RpcCode::not_json, document.error());
  Message message;
  Json::Array* batch = document->if_array();
  if (!batch) {
    message.requests.push_back(read_request(*document));
    return message;
  }
  if (batch->empty() || batch->size() > max_batch_requests) {
    return unreadable_message(RpcCode::bad_request,
                              {fmt::format("a batch holds 1 to {} requests", max_batch_requests)});
  }
  message.batch = true;
  for (Json& item : *batch) message.requests.push_back(read_request(item));
  return message;
}

}  // namespace schedulerd
