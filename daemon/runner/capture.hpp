#pragma once

#include <optional>
#include <string>

#include "common/job/record.hpp"
#include "common/protocol/output.hpp"
#include "daemon/runner/echo.hpp"
#include "daemon/runner/poller.hpp"

namespace schedulerd::runner {

/// Empties one run's output pipe into its file, for as long as anything holds the other end.
class Capture {
 public:
  /// `echo` may be null.
  Capture(Poller& poller, Descriptor pipe, OutputWriter file, Echo* echo, std::string job);

  /// Takes what has been written so far, and tells `ending` of it.
  void conclude(Ending& ending);

  [[nodiscard]] bool open() const { return pipe_.has_value(); }

 private:
  /// One read, so that a flood gets no more than its turn. Gives the number of bytes.
  std::size_t read_some();
  void keep(std::string_view bytes);
  void end_line();

  std::optional<Watch> pipe_;
  std::optional<OutputWriter> file_;
  Echo* echo_;
  std::string job_;
  std::string unechoed_;
  std::string tail_;
  std::string trouble_;
};

}  // namespace schedulerd::runner
