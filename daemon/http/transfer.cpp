#include "daemon/http/transfer.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "common/base/file.hpp"

namespace schedulerd::http {
namespace {

using Handle = std::unique_ptr<CURL, decltype(&::curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&::curl_slist_free_all)>;

std::size_t write_reply(char* bytes, std::size_t, std::size_t count, void* line_open) {
  if (count > 0) *static_cast<bool*>(line_open) = bytes[count - 1] != '\n';
  return write_all(STDOUT_FILENO, {bytes, count}) ? count : 0;
}

HeaderList list_headers(const NamedValues& headers) {
  // Otherwise curl asks leave before a large body, and waits a second for servers that do not answer that.
  curl_slist* list = ::curl_slist_append(nullptr, "Expect:");
  for (const auto& [name, value] : headers) {
    list = ::curl_slist_append(list, (value.empty() ? name + ';' : fmt::format("{}: {}", name, value)).c_str());
  }
  return {list, ::curl_slist_free_all};
}

void set_method(CURL* curl, const HttpRequest& request) {
  const std::string& method = request.method;
  ::curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method.c_str());
  if (method == "HEAD") {
    ::curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  } else if (request.body || method == "POST" || method == "PUT" || method == "PATCH") {
    // Servers want a Content-Length with these even if there is no body.
    ::curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                       static_cast<curl_off_t>(request.body ? request.body->size() : 0));
    ::curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body ? request.body->data() : "");
  }
}

/// The variables by which the curl command is told of a private authority.
void set_authorities(CURL* curl) {
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const char* file = std::getenv(name)) ::curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  }
  if (const char* folder = std::getenv("SSL_CERT_DIR")) ::curl_easy_setopt(curl, CURLOPT_CAPATH, folder);
}

Status judge(CURL* curl, CURLcode code, const std::vector<int>& expected) {
  long number = 0;
  if (code == CURLE_UNSUPPORTED_PROTOCOL) return Error{"the URL or the reply is neither http nor https"};
  if (code != CURLE_OK) {
    const Error error{::curl_easy_strerror(code)};
    ::curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &number);
    if (code != CURLE_COULDNT_CONNECT || number == 0) return error;
    return Error{std::generic_category().message(static_cast<int>(number))}.at(error.message);
  }
  ::curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &number);
  if (expected.empty() ? number / 100 == 2 : std::ranges::find(expected, number) != expected.end()) return {};
  return Error{fmt::format("HTTP status {}{}", number, number / 100 == 3 ? "; redirects are not followed" : "")};
}

}  // namespace

Transfer transfer(const HttpRequest& request) {
  const Handle handle{::curl_easy_init(), ::curl_easy_cleanup};
  if (!handle) return {Error{"cannot start libcurl"}};
  CURL* curl = handle.get();
  const HeaderList headers = list_headers(request.headers);
  Transfer result;
  ::curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  ::curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  ::curl_easy_setopt(curl, CURLOPT_USERAGENT, "schedulerd/" SCHEDULERD_VERSION);
  ::curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  ::curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, write_reply);
  ::curl_easy_setopt(curl, CURLOPT_WRITEDATA, &result.line_open);
  set_method(curl, request);
  set_authorities(curl);
  result.status = judge(curl, ::curl_easy_perform(curl), request.expect_status);
  return result;
}

}  // namespace schedulerd::http
