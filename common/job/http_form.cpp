#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

bool is_http_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view{"!#$%&'*+-.^_`|~"}.find(c) != std::string_view::npos;
  });
}

struct UrlForm : TextForm {
  static constexpr std::string_view placeholder = "URL";
  static std::optional<std::string> read(const Value& value) {
    std::optional<std::string> url = TextForm::read(value);
    if (!url) return url;
    absl::StripAsciiWhitespace(&*url);
    const bool is_http = absl::StartsWithIgnoreCase(*url, "http://") || absl::StartsWithIgnoreCase(*url, "https://");
    if (!url->starts_with("${") && (!is_http || url->ends_with("://"))) {
      value.refuse({in_quotes(*url) + " is not an http or https URL", R"(write it like "https://example.com/path")"});
    } else if (url->find_first_of(" \t\r\n") != std::string::npos) {
      value.refuse({in_quotes(*url) + " holds a blank or a line break", "write a blank as %20"});
    }
    return url;
  }
};

struct MethodForm : TextForm {
  static constexpr std::string_view placeholder = "METHOD";
  static std::optional<std::string> read(const Value& value) {
    const std::optional<std::string> method = TextForm::read(value);
    if (!method) return std::nullopt;
    if (!is_http_token(*method)) value.refuse({in_quotes(*method) + " is not a method", R"(write it like "POST")"});
    return absl::AsciiStrToUpper(*method);
  }
};

struct HeadersForm : NamedForm<ScalarForm> {
  static std::optional<NamedValues> read(const Value& value) {
    std::optional<NamedValues> headers = NamedForm::read(value);
    for (const auto& [name, text] : *headers) {
      if (!is_http_token(name)) {
        value.refuse({in_quotes(name) + " is not a header's name", R"(write it like "Content-Type", without a colon)"});
      } else if (text.find_first_of("\r\n") != std::string::npos) {
        value.member(name).refuse({"a header cannot hold a line break", "write it on one line"});
      }
    }
    return headers;
  }
};

bool is_json_body(const Json& body) { return body.if_array() || (body.if_object() && !body.if_bytes()); }

struct BodyForm : BytesForm {
  static std::optional<std::string> read(const Value& value) {
    return is_json_body(value.json()) ? value.json().dump() : BytesForm::read(value);
  }
  static Json schema() { return Json::Object{{"type", Json::Array{"string", "object", "array"}}}; }
};

const Table<HttpRequest>& http_fields() {
  static const Table<HttpRequest> table{
      Row<UrlForm, &HttpRequest::url>{"url", "Where to send the request; ${NAME} comes from the job's environment"},
      Row<MethodForm, &HttpRequest::method>{"method", "GET by default, or POST if there is a body"},
      Row<HeadersForm, &HttpRequest::headers>{"headers", "Headers to send", "", "--http-header"},
      Row<BodyForm, &HttpRequest::body>{"body", "The body to send"},
      Row<ListForm<IntegerForm<100, 599>>, &HttpRequest::expect_status>{"expectStatus",
                                                                        "The statuses of success; any 2xx by default"},
  };
  return table;
}

using RequestForm = ObjectForm<HttpRequest, http_fields>;

void declare_json_body(NamedValues& headers) {
  const auto is_type = [](const auto& header) { return absl::EqualsIgnoreCase(header.first, "Content-Type"); };
  if (std::ranges::any_of(headers, is_type)) return;
  headers.emplace_back("Content-Type", "application/json");
  std::ranges::sort(headers);
}

}  // namespace

std::optional<Action> HttpForm::read(const Value& value) {
  if (value.json().if_string()) return HttpRequest{*UrlForm::read(value)};
  std::optional<HttpRequest> request = RequestForm::read(value);
  if (!request) return std::nullopt;
  if (request->url.empty()) value.refuse({"it has no URL", R"(add "url")"});
  if (is_json_body(value.json()["body"])) declare_json_body(request->headers);
  return *std::move(request);
}

Json HttpForm::write(const Action& action) {
  const auto* request = std::get_if<HttpRequest>(&action);
  return request ? RequestForm::write(*request) : Json{};
}

Json HttpForm::schema() { return schema_of_either(schema_of_type("string"), RequestForm::schema()); }
std::vector<FieldInfo> HttpForm::parts() { return info_of(http_fields()); }

}  // namespace schedulerd
