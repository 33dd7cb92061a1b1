#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"

namespace schedulerd {

/// Turns a parser's events into a `Json`, and hands over the items of a `JsonStream`. An event gives false to stop.
class JsonBuilder {
 public:
  explicit JsonBuilder(const JsonStream& stream) : stream_(stream) {}

  bool plain(Json value);
  bool string(std::string_view text);
  bool key(std::string_view name);
  bool open_array();
  bool open_object();
  bool close();

  /// To hear the same text again from its beginning. It goes on with the item that was not finished.
  void start_over();

  bool is_empty() const { return weight_.values == 0; }
  /// Why an event gave false, if one has.
  const std::optional<Error>& refusal() const { return refusal_; }
  Json finish() && { return std::move(document_); }

 private:
  struct Weight {
    std::size_t values = 0;
    std::size_t text = 0;
  };
  /// Past its first `filled` values it may hold those of the previous item, whose memory is used again.
  struct Container {
    Json::Array* items = nullptr;
    Json::Object* members = nullptr;
    std::size_t filled = 0;
    bool is_stream = false;
  };

  bool skips_value();
  bool skips_container();
  bool weigh(std::size_t values, std::size_t text);
  Json& next_place();
  bool open(Container container);
  bool hand_over();

  const JsonStream& stream_;
  Json document_;
  std::vector<Container> open_;
  std::size_t skipped_depth_ = 0;
  std::size_t items_begun_ = 0;
  std::size_t items_done_ = 0;
  Weight weight_;
  Weight around_items_;
  std::optional<Error> refusal_;
};

}  // namespace schedulerd
