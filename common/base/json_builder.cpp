#include "common/base/json_builder.hpp"

#include <fmt/core.h>

namespace schedulerd {

bool JsonBuilder::plain(Json value) {
  if (skips_value()) return true;
  next_place() = std::move(value);
  return weigh(1, 0) && hand_over();
}

bool JsonBuilder::string(std::string_view text) {
  if (skips_value()) return true;
  if (!weigh(1, text.size())) return false;
  next_place().hold<std::string>() = text;
  return hand_over();
}

bool JsonBuilder::key(std::string_view name) {
  if (skipped_depth_ > 0) return true;
  if (!weigh(0, name.size())) return false;
  Json::Object& members = *open_.back().members;
  if (members.size() == open_.back().filled) members.emplace_back();
  members[open_.back().filled].first = name;
  return true;
}

bool JsonBuilder::open_array() {
  if (skips_container()) return true;
  const bool is_listed = open_.size() == 1 && open_[0].members && open_[0].members->back().first == stream_.key;
  return open({.items = &next_place().hold<Json::Array>(), .is_stream = stream_.take && (open_.empty() || is_listed)});
}

bool JsonBuilder::open_object() {
  if (skips_container()) return true;
  auto& members = next_place().hold<Json::Object>();
  members.reserve(4);
  return open({.members = &members});
}

bool JsonBuilder::open(Container container) {
  if (open_.size() == max_json_depth) {
    refusal_ = {fmt::format("nested more than {} deep", max_json_depth)};
    return false;
  }
  open_.push_back(container);
  if (!weigh(1, 0)) return false;
  if (container.is_stream) around_items_ = weight_;
  return true;
}

bool JsonBuilder::close() {
  if (skipped_depth_ > 0) {
    --skipped_depth_;
    return true;
  }
  const Container& closed = open_.back();
  closed.items != nullptr ? closed.items->resize(closed.filled) : closed.members->resize(closed.filled);
  open_.pop_back();
  return hand_over();
}

void JsonBuilder::start_over() {
  document_ = {};
  open_.clear();
  skipped_depth_ = items_begun_ = 0;
  weight_ = {};
}

/// Asked once as each value begins.
bool JsonBuilder::skips_value() {
  if (skipped_depth_ > 0) return true;
  if (open_.empty() || !open_.back().is_stream) return false;
  const std::size_t index = items_begun_++;
  if (index == items_done_ && stream_.wants && !stream_.wants(index)) ++items_done_;
  return index < items_done_;
}

bool JsonBuilder::skips_container() {
  if (skips_value()) ++skipped_depth_;
  return skipped_depth_ > 0;
}

bool JsonBuilder::weigh(std::size_t values, std::size_t text) {
  weight_ = {weight_.values + values, weight_.text + text};
  if (!stream_.bounded || (weight_.values <= max_item_values && weight_.text <= max_item_text)) return true;
  refusal_ = {fmt::format("one entry has more than {} values or {} MiB of text", max_item_values, max_item_text >> 20),
              "move the bulk of it to another file"};
  return false;
}

Json& JsonBuilder::next_place() {
  if (open_.empty()) return document_;
  Container& container = open_.back();
  if (container.members != nullptr) return (*container.members)[container.filled++].second;
  if (container.items->size() == container.filled) container.items->emplace_back();
  return (*container.items)[container.filled++];
}

bool JsonBuilder::hand_over() {
  if (open_.empty() || !open_.back().is_stream) return true;
  open_.back().filled = 0;
  weight_ = around_items_;
  items_done_ = items_begun_;
  if (!stream_.take(open_.back().items->front(), document_)) refusal_ = {"reading was stopped"};
  return !refusal_;
}

}  // namespace schedulerd
