#include "daemon/control/request.hpp"

#include "tests/fuzz/fuzzer.hpp"

void schedulerd::fuzz(std::string_view input) {
  const Message message = parse_message(input);
  require(!message.requests.empty() && message.requests.size() <= max_batch_requests, "a line asks for something");
  for (const Request& request : message.requests) {
    const Json answer = request.fault ? to_json(*request.fault) : Json(request.id);
    require(static_cast<bool>(parse_json(answer.dump())), "what goes into the response is JSON");
    require(request.fault || request.params.is_null() || request.params.if_object(), "parameters are by name");
  }
}
