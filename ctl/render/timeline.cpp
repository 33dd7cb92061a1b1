#include "ctl/render/timeline.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/base/text.hpp"
#include "ctl/render/sparkline.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

struct Mark {
  char letter;
  std::string_view symbol;  ///< Trouble has letters and the rest has dots, so that it stands out without colour too.
  Tone tone;
  std::string_view meaning;
};

constexpr std::array<Mark, 7> marks{{{'o', "•", Tone::good, "succeeded"},
                                     {'f', "X", Tone::bad, "failed"},
                                     {'m', "M", Tone::warning, "missed"},
                                     {'k', "K", Tone::warning, "killed"},
                                     {'s', "-", Tone::warning, "skipped"},
                                     {'r', ">", Tone::busy, "running"},
                                     {'d', "·", Tone::plain, "due"}}};

constexpr std::string_view load_label = "starts";
constexpr std::size_t room_for_names = 20;

/// Below more rows than these, the axis is drawn again.
constexpr std::size_t rows_in_sight = 16;

/// The span of time, cut into columns.
struct Scale {
  Instant from;
  Instant to;
  std::size_t columns;

  Duration column_length() const { return std::max(start_of(1) - from, 1us); }
  Instant start_of(std::size_t column) const {
    return from + (to - from) * static_cast<std::int64_t>(column) / static_cast<std::int64_t>(columns);
  }

  /// `columns` for a time outside the span.
  std::size_t column_of(Instant time) const {
    return time < from || time >= to ? columns : static_cast<std::size_t>((time - from) * 1.0 * columns / (to - from));
  }
};

/// Labels at round local times, as close together as they can be read.
std::string draw_axis(const Scale& scale, Zone zone) {
  constexpr std::array<Duration, 17> steps{1s,    5s, 15s, 30s, 1min, 2min, 5min, 10min, 15min,
                                           30min, 1h, 2h,  3h,  6h,   12h,  24h,  48h};
  const Duration least = scale.column_length() * (scale.column_length() < 6s ? 10 : 8);
  const auto* fitting = std::lower_bound(steps.begin(), steps.end(), least);
  const Duration step = fitting != steps.end() ? *fitting : std::chrono::ceil<std::chrono::days>(least);

  std::string axis;
  std::size_t used = 0;
  const Duration local_start = scale.from.time_since_epoch() + zone.offset_at(scale.from);
  for (Instant local{local_start + (step - local_start % step) % step};; local += step) {
    const Instant time = local - zone.offset_at(local - zone.offset_at(local));
    if (time >= scale.to) return axis;
    const std::string text = local_time(time, zone);
    const bool is_day = step >= 24h || text.ends_with("00:00:00");
    const std::string label = is_day ? text.substr(5, 5) : text.substr(11, step < 1min ? 8 : 5);
    const std::size_t column = scale.column_of(time);
    if (column < used || column + 1 + label.size() > scale.columns) continue;
    axis.append(column - used, ' ').append("╷").append(label);
    used = column + 1 + label.size();
  }
}

std::string draw_cells(std::string_view letters, std::size_t now_column, const Terminal& terminal) {
  std::string row;
  for (std::size_t column = 0; column < letters.size(); ++column) {
    const auto* mark =
        std::find_if(marks.begin(), marks.end(), [&](const Mark& m) { return m.letter == letters[column]; });
    if (mark != marks.end()) {
      row += terminal.paint(mark->tone, mark->symbol);
    } else {
      row += column == now_column ? terminal.paint(Tone::faint, "│") : " ";
    }
  }
  absl::StripTrailingAsciiWhitespace(&row);
  return row;
}

std::string draw_legend(const Terminal& terminal) {
  std::string legend;
  std::size_t used = 0;
  for (const Mark& mark : marks) {
    const std::size_t width = 2 + mark.meaning.size();
    const bool fits = used + 2 + width <= terminal.columns.value_or(SIZE_MAX);
    if (used > 0) legend += fits ? "  " : "\n";
    used = fits ? used + 2 + width : width;
    legend += fmt::format("{} {}", terminal.paint(mark.tone, mark.symbol), mark.meaning);
  }
  return legend + "\n";
}

std::string describe_scale(const Scale& scale, const std::vector<std::int64_t>& load, Zone zone,
                           const Terminal& terminal) {
  std::string text = wrapped(fmt::format("{} to {}, {} a column", local_time(scale.from, zone), zone.format(scale.to),
                                         format_roughly(scale.column_length())),
                             0, terminal.columns) +
                     "\n";
  if (const auto busiest = std::max_element(load.begin(), load.end()); *busiest > 1) {
    const std::string start = local_time(scale.start_of(busiest - load.begin()), zone);
    text +=
        wrapped(fmt::format("busiest: {} starts in the column from {}", *busiest, start), 0, terminal.columns) + "\n";
  }
  return text;
}

}  // namespace

std::size_t timeline_columns(const Terminal& terminal) {
  // With a multiple of 24, an hourly job is evenly spaced over a day, and any gap in its row is a real one.
  const std::size_t room = terminal.columns.value_or(100);
  return room >= room_for_names + 24 ? (room - room_for_names) / 24 * 24 : 12;
}

std::string render_timeline(const Json& timeline, Zone zone, const Terminal& terminal) {
  std::vector<std::int64_t> load;
  for (const Json& starts : timeline["load"].items()) load.push_back(starts.integer());
  const Scale scale{instant_of(timeline["from"]).value(), instant_of(timeline["to"]).value(), load.size()};
  const std::size_t now_column = scale.column_of(instant_of(timeline["now"]).value());

  std::size_t name_width = load_label.size();
  for (const Json& row : timeline["rows"].items()) {
    name_width = std::max(name_width, display_width(printable(row["job"].text())));
  }
  if (terminal.columns)
    name_width = std::min(name_width, std::max(*terminal.columns, scale.columns + 3) - scale.columns - 2);

  std::string picture;
  const auto add_row = [&](std::string_view name, std::string_view cells) {
    picture += padded(cut_to(printable(name), name_width), cells.empty() ? 0 : name_width + 2);
    picture.append(cells).append("\n");
  };
  const std::string axis = terminal.paint(Tone::faint, draw_axis(scale, zone));
  add_row("", axis);
  for (const Json& row : timeline["rows"].items()) {
    add_row(row["job"].text(), draw_cells(row["cells"].text(), now_column, terminal));
  }
  std::string bars = sparkline(load, " ");
  absl::StripTrailingAsciiWhitespace(&bars);
  add_row(load_label, terminal.paint(Tone::busy, bars));
  if (timeline["rows"].items().size() > rows_in_sight) add_row("", axis);
  if (now_column < scale.columns) {
    const bool fits = now_column + 5 <= scale.columns;
    add_row("", fits ? std::string(now_column, ' ') + "╵now" : std::string(now_column - 3, ' ') + "now╵");
  }
  return picture + "\n" + draw_legend(terminal) + describe_scale(scale, load, zone, terminal);
}

}  // namespace schedulerd::ctl
