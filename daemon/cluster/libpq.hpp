#pragma once

#include <libpq-fe.h>

namespace schedulerd {

/// The address of a function of libpq, which the first call loads. Throws if that cannot be done.
void* libpq_symbol(const char* name);

}  // namespace schedulerd

/// `LIBPQ(PQstatus)(connection)` calls that function, with its own type.
#define LIBPQ(function)                                                                         \
  ([] {                                                                                         \
    static const auto found = reinterpret_cast<decltype(&(function))>(libpq_symbol(#function)); \
    return found;                                                                               \
  }())
