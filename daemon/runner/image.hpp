#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/job/process.hpp"
#include "common/protocol/messages.hpp"
#include "daemon/runner/account.hpp"

namespace schedulerd::runner {

/// Texts in the form that `execve` takes: pointers, the last of them null.
class TextArray {
 public:
  TextArray() = default;
  explicit TextArray(Words texts);

  [[nodiscard]] const char* const* get() const { return pointers_.data(); }

 private:
  std::unique_ptr<Words> texts_;
  std::vector<const char*> pointers_;
};

/// All that `exec` needs, made beforehand so that a child need not allocate.
struct Image {
  Words candidates;  ///< The paths at which the program may be, by the run's own PATH.
  TextArray arguments;
  TextArray environment;
};

/// The run's command line, with its wrapper and shell. Never empty.
Result<Words> command_line(const protocol::Start& start);

/// Later sources win: our defaults, what is inherited, the job's `environment`, and `secrets` from its file.
[[nodiscard]] Image make_image(const Words& command, const protocol::Start& start, const Account& account,
                               const NamedValues& secrets);

}  // namespace schedulerd::runner
