#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#include <charconv>
#include <limits>

#include "common/base/json_parsers.hpp"

namespace schedulerd {
namespace {

class BoostEvents {
  using Code = boost::system::error_code;

 public:
  static constexpr std::size_t max_array_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_object_size = max_array_size;
  static constexpr std::size_t max_key_size = max_array_size;
  static constexpr std::size_t max_string_size = max_array_size;

  explicit BoostEvents(JsonBuilder& builder) : builder_(builder) {}

  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  bool on_array_begin(Code&) { return builder_.open_array(); }
  bool on_object_begin(Code&) { return builder_.open_object(); }
  bool on_array_end(std::size_t, Code&) { return builder_.close(); }
  bool on_object_end(std::size_t, Code&) { return builder_.close(); }
  bool on_null(Code&) { return builder_.plain(nullptr); }
  bool on_bool(bool flag, Code&) { return builder_.plain(flag); }

  bool on_key_part(std::string_view part, std::size_t size, Code&) { return gather(part, size); }
  bool on_string_part(std::string_view part, std::size_t size, Code&) { return gather(part, size); }
  bool on_key(std::string_view last, std::size_t size, Code&) { return builder_.key(whole(last, size)); }
  bool on_string(std::string_view last, std::size_t size, Code&) { return builder_.string(whole(last, size)); }

  static bool on_number_part(std::string_view, Code&) { return false; }
  bool on_int64(std::int64_t number, std::string_view, Code&) { return builder_.plain(number); }
  bool on_uint64(std::uint64_t number, std::string_view, Code&) { return builder_.plain(static_cast<double>(number)); }
  // Boost's own result may be off in the last digit.
  bool on_double(double number, std::string_view text, Code&) {
    return std::from_chars(text.begin(), text.end(), number).ec == std::errc{} && builder_.plain(number);
  }

  // Comments stay off: Boost 1.81 reads on past "**/", and takes a trailing comma that has one after it.
  static bool on_comment_part(std::string_view, Code&) { return false; }
  static bool on_comment(std::string_view, Code&) { return false; }

 private:
  /// `size` is that of all the parts so far.
  bool gather(std::string_view part, std::size_t size) {
    parts_.resize(size - part.size());
    parts_ += part;
    return true;
  }

  std::string_view whole(std::string_view last, std::size_t size) {
    return last.size() != size && gather(last, size) ? parts_ : last;
  }

  JsonBuilder& builder_;
  std::string parts_;
};

}  // namespace

bool parse_with_boost(std::string_view text, JsonBuilder& builder) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  boost::json::basic_parser<BoostEvents> parser{boost::json::parse_options{}, builder};
  boost::system::error_code error;
  return parser.write_some(false, text.data(), text.size(), error) == text.size() && parser.done();
}

}  // namespace schedulerd
