#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "ctl/render/terminal.hpp"

namespace schedulerd::ctl {

struct Column {
  std::string_view title;
  std::size_t least = 0;  ///< The width down to which a narrow terminal may cut it; 0 if it stays whole.
  bool spare = false;     ///< A narrow terminal leaves it out before it cuts another.
};

/// Any bytes: the table escapes them.
struct Cell {
  std::string_view text;
  Tone tone = Tone::plain;
};

/// Aligned columns that fit the terminal; one whose cells are all empty is left out. Holds a million rows in little
/// more than their text.
class Table {
 public:
  explicit Table(std::vector<Column> columns);

  /// A cell for each column.
  void add(std::initializer_list<Cell> row);
  std::size_t size() const { return cells_.size() / columns_.size() - 1; }

  /// The titles and the first `most_rows` rows.
  std::string render(const Terminal& terminal, std::size_t most_rows = SIZE_MAX) const;

  /// The same a line at a time, for a table that may be long.
  void render_to(const std::function<void(std::string_view line)>& take, const Terminal& terminal,
                 std::size_t most_rows = SIZE_MAX) const;

 private:
  struct Stored {
    std::uint32_t bytes;
    std::uint32_t width;
    Tone tone;
  };

  void store(const Cell& cell);

  /// The width of each column; 0 for one that is left out.
  std::vector<std::size_t> fit(const Terminal& terminal, std::size_t cell_count) const;

  std::vector<Column> columns_;
  std::deque<Stored> cells_;
  std::string text_;
};

/// Labels on the left, and beside each a text that wraps.
class Facts {
 public:
  /// Any bytes, on any number of lines. Empty text adds nothing; an empty label continues the one above.
  void add(std::string_view label, std::string_view text, Tone tone = Tone::plain);
  std::string render(const Terminal& terminal, std::size_t indent = 0) const;

 private:
  struct Fact {
    std::string label;
    std::string text;
    Tone tone;
  };
  std::vector<Fact> facts_;
};

}  // namespace schedulerd::ctl
