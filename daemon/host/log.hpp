#pragma once

#include <cstdint>
#include <string>

namespace schedulerd {

enum class Level : std::uint8_t { debug, info, warning, error };

void set_log_level(Level least);

/// Writes to the journal if that is where stderr leads, with `job` and `run` as fields, and else to stderr. Never
/// blocks: lines that a stalled reader leaves no room for are dropped, and counted in a later line. Any thread may
/// call.
void log(Level level, std::string text, std::string job = {}, std::int64_t run = 0);

/// Waits until every line is written, but no more than a second.
void flush_log();

/// Joins the remedy of an `Error::text` to its message. The log does this, so that grep does not part them.
std::string on_one_line(std::string text);

}  // namespace schedulerd
