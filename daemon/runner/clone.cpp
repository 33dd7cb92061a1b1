#include "daemon/runner/clone.hpp"

#include <linux/sched.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdint>

namespace schedulerd::runner {
namespace {

/// Makes the call, and in the child goes to `entry` without touching the stack that it came from.
long clone_call(long number, std::uintptr_t first, std::uintptr_t second, void (*entry)(void*), void* argument) {
#if SCHEDULERD_CAN_SHARE_MEMORY
  asm volatile(
      "syscall\n"
      "test %%rax, %%rax\n"
      "jnz 1f\n"
      "and $-16, %%rsp\n"
      "mov %%rdx, %%rdi\n"
      "call *%%rbx\n"
      "1:"
      : "+a"(number)
      : "D"(first), "S"(second), "b"(entry), "d"(argument)
      : "rcx", "r11", "memory", "cc");
  return number;
#else
  const long result = system_call(number, first, second);
  if (result == 0) entry(argument);
  return result;
#endif
}

}  // namespace

pid_t clone_child(void (*entry)(void*), void* argument, std::span<std::byte> stack, int cgroup) {
  clone_args request{.flags = CLONE_FILES, .exit_signal = SIGCHLD};
  if (SCHEDULERD_CAN_SHARE_MEMORY && !stack.empty()) {
    request.flags |= CLONE_VM;
    request.stack = reinterpret_cast<std::uintptr_t>(stack.data());
    request.stack_size = stack.size();
  }
  // Containers forbid clone3, and only a cgroup needs it.
  if (cgroup < 0) {
    return clone_call(SYS_clone, request.flags | SIGCHLD, request.stack + request.stack_size, entry, argument);
  }
  request.flags |= CLONE_INTO_CGROUP;
  request.cgroup = cgroup;
  return clone_call(SYS_clone3, reinterpret_cast<std::uintptr_t>(&request), sizeof request, entry, argument);
}

}  // namespace schedulerd::runner
