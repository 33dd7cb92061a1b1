#include <csignal>

#include "ctl/commands/dispatch.hpp"

int main(int count, char** words) {
  // A reader that has seen enough, such as `head`, ends us without a word, even if our parent ignores the signal.
  std::signal(SIGPIPE, SIG_DFL);
  return schedulerd::ctl::dispatch({words + 1, words + count});
}
