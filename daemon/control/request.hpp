#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"

namespace schedulerd {

/// JSON-RPC's error codes, and our own.
enum class RpcCode : std::int16_t {
  refused = 1,
  not_json = -32700,
  bad_request = -32600,
  unknown_method = -32601,
  bad_parameters = -32602,
  internal = -32603,
};

struct Refusal {
  RpcCode code = RpcCode::refused;
  Error error;
  Json problems;
};

/// The `error` member of a response.
Json to_json(const Refusal& refusal);

struct Request {
  std::optional<Json> id;  ///< A request without one gets no response.
  std::string method;
  Json params;                   ///< An object, or null.
  std::optional<Refusal> fault;  ///< Why it is not a valid request.
};

/// What one line asks for.
struct Message {
  bool batch = false;
  std::vector<Request> requests;
};

constexpr std::size_t max_batch_requests = 1000;

/// Any bytes give at least one request, if only one with a fault.
Message parse_message(std::string_view line);

/// A message that stands for one that could not be read at all.
Message unreadable_message(RpcCode code, Error error);

}  // namespace schedulerd
