#pragma once

#include <cstdint>
#include <string_view>

// SQLite notices damage to its own structure, but not to a value. So each value that decides what runs has a checksum.

namespace schedulerd {

[[nodiscard]] std::int64_t seal_of(std::string_view name, std::string_view bytes);

/// Throws as for a corrupt store.
void check_seal(std::string_view name, std::string_view bytes, std::int64_t seal);

}  // namespace schedulerd
