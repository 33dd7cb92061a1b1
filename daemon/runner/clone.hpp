#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <span>

/// Making a child without waiting for it.
///
/// `vfork` is fast because it copies no memory, but it stops the parent for as long as the child's `chdir` or `exec`
/// hangs. A child that shares our memory on a stack of its own has the speed without the wait. It also shares `errno`
/// and the heap, so until `exec` it may call nothing but `system_call`.
namespace schedulerd::runner {

// Sanitizers cannot follow a child onto another stack.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define SCHEDULERD_CAN_SHARE_MEMORY 1
#else
#define SCHEDULERD_CAN_SHARE_MEMORY 0
#endif

/// The result, or the negated error number. Where memory can be shared it leaves `errno` alone.
inline long system_call(long number, auto... arguments) {
  const std::array<long, 4> word{(long)arguments...};
#if SCHEDULERD_CAN_SHARE_MEMORY
  asm volatile("mov %4, %%r10; syscall"
               : "+a"(number)
               : "D"(word[0]), "S"(word[1]), "d"(word[2]), "r"(word[3])
               : "rcx", "r10", "r11", "memory");
  return number;
#else
  const long result = ::syscall(number, word[0], word[1], word[2], word[3]);
  return result < 0 ? -errno : result;
#endif
}

/// Starts a child that shares our descriptor table and calls `entry`, which must not return. Given a `stack`, it shares
/// our memory too where that is possible. `cgroup` is a folder's descriptor, or -1. Gives a pid or a negated error.
pid_t clone_child(void (*entry)(void*), void* argument, std::span<std::byte> stack, int cgroup);

}  // namespace schedulerd::runner
