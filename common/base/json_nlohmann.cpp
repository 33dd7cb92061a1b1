#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "common/base/json_parsers.hpp"
#include "common/base/text.hpp"

namespace schedulerd {
namespace {

bool has_leading_zero(std::string_view up_to_number) {
  const std::string_view digits = up_to_number.substr(up_to_number.find_last_not_of("0123456789") + 1);
  return digits.size() > 1 && digits[0] == '0';
}

/// `rest` starts with something that is no part of JSON.
Error explain_stray_text(std::string_view rest) {
  if (rest[0] == '#') return {"'#' does not start a comment", "write // instead"};
  if (rest.starts_with("\u00a0")) return {"a no-break space", "type a plain space instead"};
  if (rest[0] == '\'' || rest.starts_with("“") || rest.starts_with("”")) {
    return {"wrong kind of quote", "use plain double quotes"};
  }
  const std::string_view found = rest.substr(0, std::max<std::size_t>(1, utf8_length(rest)));
  return {"unexpected " + in_quotes(found), "put keys and text in double quotes; true, false and null are lower case"};
}

/// Names the slips that people make, where the parser would only say which token it did not expect.
Error explain_syntax_error(std::string_view text, std::size_t offset, std::string_view complaint) {
  // What follows is the user's own text, which may say anything.
  complaint = complaint.substr(0, complaint.find("; last read"));
  const auto says = [&](std::string_view words) { return complaint.find(words) != std::string_view::npos; };
  const std::string_view rest = text.substr(offset);
  const bool wide = text.size() > 1 && (text[0] == '\0') != (text[1] == '\0');
  if (wide || text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    return {"the text is UTF-16", "save it as UTF-8"};
  }
  if (says("ill-formed UTF-8") && !rest.empty()) return {"the text is not UTF-8", "save it as UTF-8"};
  if (rest.empty()) return {"the text ends too early", "close every bracket and quote; is it only half written?"};
  if (rest[0] == '\0') return {"the text holds a zero byte", "is the file damaged?"};
  if (says("expected end of input")) return {"more text follows the end", "put several values in one list"};
  if (says("unexpected ']'; expected '['") || says("unexpected '}'; expected string")) {
    return {fmt::format("trailing comma before '{}'", rest[0]), "remove the comma"};
  }
  if (says("invalid literal")) return explain_stray_text(rest);
  if (says("must be escaped") && (rest[0] == '\n' || rest[0] == '\r')) {
    return {"the line ends inside a string", R"(close the quote; write a line break as \n)"};
  }
  if (says("unexpected number") && has_leading_zero(text.substr(0, offset + 1))) {
    return {"a number cannot start with 0", "put it in double quotes"};
  }
  if (says("after backslash")) return {"unknown escape in a string", R"(write a backslash as \\)"};
  complaint.remove_prefix(std::min(complaint.size(), complaint.find(" - ")));
  if (complaint.starts_with(" - ")) complaint.remove_prefix(3);
  if (complaint.empty()) return {"the number is too large"};
  const bool comma = says("expected ']'") || says("expected '}'");
  return {printable(complaint), comma ? "is a comma missing?" : ""};
}

std::string line_and_column(std::string_view text, std::size_t offset) {
  std::string_view before = text.substr(0, offset);
  if (before.starts_with("\xef\xbb\xbf")) before.remove_prefix(3);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](char c) { return (c & 0xc0) != 0x80; };
  return fmt::format("line {}, column {}", 1 + std::count(before.begin(), before.end(), '\n'),
                     1 + std::count_if(line.begin(), line.end(), starts_character));
}

class NlohmannEvents {
 public:
  NlohmannEvents(std::string_view text, JsonBuilder& builder) : text_(text), builder_(builder) {}

  Status parse() {
    if (!nlohmann::json::sax_parse(text_, this, nlohmann::json::input_format_t::json, true, true)) {
      return builder_.refusal().value_or(error_);
    }
    // The parser takes a zero byte for the end, which would hide the rest of a damaged file.
    const std::size_t zero = text_.find('\0');
    if (zero == std::string_view::npos) return {};
    return Error{"the text holds a zero byte", "is the file damaged?"}.at(line_and_column(text_, zero));
  }

  bool null() { return builder_.plain(nullptr); }
  bool boolean(bool flag) { return builder_.plain(flag); }
  bool number_integer(std::int64_t number) { return builder_.plain(number); }
  bool number_unsigned(std::uint64_t number) {
    const bool is_too_large = number > std::numeric_limits<std::int64_t>::max();
    return is_too_large ? builder_.plain(static_cast<double>(number)) : builder_.plain(number);
  }
  bool number_float(double number, const std::string&) { return builder_.plain(number); }
  bool string(const std::string& text) { return builder_.string(text); }
  static bool binary(const nlohmann::json::binary_t&) { return false; }
  bool key(const std::string& name) { return builder_.key(name); }
  bool start_array(std::size_t) { return builder_.open_array(); }
  bool start_object(std::size_t) { return builder_.open_object(); }
  bool end_array() { return builder_.close(); }
  bool end_object() { return builder_.close(); }

  bool parse_error(std::size_t position, const std::string&, const std::exception& error) {
    const std::size_t offset = std::min(position > 0 ? position - 1 : 0, text_.size());
    const bool empty = builder_.is_empty() && std::strstr(error.what(), "unexpected end of input") != nullptr;
    error_ = empty && offset == text_.size()
                 ? Error{"the text is empty, or only comments", "if that is meant, write {}; is it only half written?"}
                 : explain_syntax_error(text_, offset, error.what()).at(line_and_column(text_, offset));
    return false;
  }

 private:
  std::string_view text_;
  JsonBuilder& builder_;
  Error error_;
};

}  // namespace

Status parse_with_nlohmann(std::string_view text, JsonBuilder& builder) {
  return NlohmannEvents{text, builder}.parse();
}

}  // namespace schedulerd
