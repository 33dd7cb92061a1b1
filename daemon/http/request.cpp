#include "daemon/http/request.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "common/base/text.hpp"

namespace schedulerd::http {
namespace {

Status fill(std::string& text) {
  for (std::size_t open = 0; (open = text.find("${", open)) != std::string::npos;) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos) break;
    const std::string inside = text.substr(open + 2, close - open - 2);
    const std::size_t colon = inside.find(':');
    const char* found = std::getenv(inside.substr(0, colon).c_str());
    if (found == nullptr && colon == std::string::npos) {
      return Error{fmt::format("${{{}}} is not set in the job's environment", printable(inside))};
    }
    const std::string value = found != nullptr ? found : inside.substr(colon + 1);
    text.replace(open, close + 1 - open, value);
    open += value.size();
  }
  if (text.find_first_of(std::string_view{"\r\n\0", 3}) != std::string::npos) return Error{"it holds a line break"};
  return {};
}

bool has_header(const HttpRequest& request, const char* name) {
  return std::ranges::any_of(request.headers,
                             [&](const auto& header) { return ::strcasecmp(header.first.c_str(), name) == 0; });
}

bool looks_like_json(std::string_view body) {
  const std::size_t first = body.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && (body[first] == '{' || body[first] == '[');
}

}  // namespace

Result<HttpRequest> complete(HttpRequest request) {
  if (const Status filled = fill(request.url); !filled) return filled.error().at("url");
  for (auto& [name, value] : request.headers) {
    const std::string place = "header " + in_quotes(name);
    for (std::string* text : {&name, &value}) {
      if (const Status filled = fill(*text); !filled) return filled.error().at(place);
    }
  }
  if (request.method.empty()) request.method = request.body ? "POST" : "GET";
  if (request.body && looks_like_json(*request.body) && !has_header(request, "Content-Type")) {
    request.headers.emplace_back("Content-Type", "application/json");
  }
  return request;
}

}  // namespace schedulerd::http
