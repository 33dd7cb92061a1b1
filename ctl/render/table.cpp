#include "ctl/render/table.hpp"

#include <algorithm>

#include "common/base/text.hpp"

namespace schedulerd::ctl {
namespace {

constexpr std::size_t column_gap = 2;

/// In a pipe a wider cell sticks out, rather than having every other row padded to match it.
constexpr std::size_t widest_padding = 128;

std::size_t line_width(const std::vector<std::size_t>& widths) {
  std::size_t total = 0;
  for (const std::size_t width : widths) total += width > 0 && total > 0 ? column_gap + width : width;
  return total;
}

/// Takes from whichever width is furthest above its `least` until a line fits `room`, or none is above.
void narrow(std::vector<std::size_t>& widths, const std::vector<std::size_t>& least, std::size_t room) {
  const auto spare = [&](std::size_t i) { return widths[i] - std::min(widths[i], least[i]); };
  for (std::size_t total = line_width(widths); total > room; --total) {
    std::size_t loosest = 0;
    for (std::size_t i = 1; i < widths.size(); ++i) {
      if (spare(i) >= spare(loosest)) loosest = i;
    }
    if (spare(loosest) == 0) return;
    --widths[loosest];
  }
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  for (const Column& column : columns_) store({column.title, Tone::strong});
}

void Table::add(std::initializer_list<Cell> row) {
  for (const Cell& cell : row) store(cell);
}

void Table::store(const Cell& cell) {
  const std::size_t start = text_.size();
  std::size_t width = cell.text.size();
  if (std::all_of(cell.text.begin(), cell.text.end(), [](char c) { return c >= ' ' && c <= '~'; })) {
    text_ += cell.text;
  } else {
    text_ += printable(cell.text);
    width = display_width(std::string_view{text_}.substr(start));
  }
  cells_.push_back({static_cast<std::uint32_t>(text_.size() - start), static_cast<std::uint32_t>(width), cell.tone});
}

std::vector<std::size_t> Table::fit(const Terminal& terminal, std::size_t cell_count) const {
  const std::size_t count = columns_.size();
  std::vector<std::size_t> widths(count);
  for (std::size_t row = count; row < cell_count; row += count) {
    for (std::size_t i = 0; i < count; ++i) widths[i] = std::max<std::size_t>(widths[i], cells_[row + i].width);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t widest = terminal.columns.value_or(widest_padding);
    if (widths[i] > 0) widths[i] = std::min(std::max<std::size_t>(widths[i], cells_[i].width), widest);
  }
  if (!terminal.columns) return widths;
  const std::size_t room = *terminal.columns;
  for (std::size_t i = 0; i < count; ++i) {
    if (columns_[i].spare && line_width(widths) > room) widths[i] = 0;
  }
  std::vector<std::size_t> least;
  for (const Column& column : columns_) least.push_back(column.least > 0 ? column.least : SIZE_MAX);
  narrow(widths, least, room);
  narrow(widths, std::vector<std::size_t>(count, 1), room);
  return widths;
}

std::string Table::render(const Terminal& terminal, std::size_t most_rows) const {
  std::string lines;
  render_to([&](std::string_view line) { lines += line; }, terminal, most_rows);
  return lines;
}

void Table::render_to(const std::function<void(std::string_view line)>& take, const Terminal& terminal,
                      std::size_t most_rows) const {
  const std::size_t cell_count = (std::min(size(), most_rows) + 1) * columns_.size();
  const std::vector<std::size_t> widths = fit(terminal, cell_count);
  std::string line;
  std::string_view rest = text_;
  for (std::size_t row = 0; row < cell_count; row += widths.size()) {
    std::size_t padding = 0;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const Stored& cell = cells_[row + column];
      std::string_view text = rest.substr(0, cell.bytes);
      rest.remove_prefix(cell.bytes);
      if (widths[column] == 0) continue;
      std::size_t width = cell.width;
      std::string changed;
      if (terminal.columns && width > widths[column]) {
        text = changed = cut_to(text, widths[column]);
        width = display_width(text);
      }
      if (terminal.colour) text = changed = terminal.paint(cell.tone, text);
      if (!text.empty()) line.append(std::exchange(padding, 0), ' ').append(text);
      padding += widths[column] - std::min(widths[column], width) + column_gap;
    }
    take(line += '\n');
    line.clear();
  }
}

void Facts::add(std::string_view label, std::string_view text, Tone tone) {
  for (std::string& line : lines_of(text))
    facts_.push_back({printable(std::exchange(label, "")), std::move(line), tone});
}

std::string Facts::render(const Terminal& terminal, std::size_t indent) const {
  std::size_t label_width = 0;
  for (const Fact& fact : facts_) label_width = std::max(label_width, display_width(fact.label) + column_gap);
  std::string lines;
  for (const Fact& fact : facts_) {
    lines.append(indent, ' ').append(padded(fact.label, label_width));
    lines.append(terminal.paint(fact.tone, wrapped(fact.text, indent + label_width, terminal.columns))).append("\n");
  }
  return lines;
}

}  // namespace schedulerd::ctl
