#include "daemon/store/seal.hpp"

#include <sqlite3.h>

#include "common/base/text.hpp"
#include "daemon/store/database.hpp"

namespace schedulerd {

std::int64_t seal_of(std::string_view name, std::string_view bytes) {
  return static_cast<std::int64_t>(stable_hash(bytes, stable_hash(name)));
}

void check_seal(std::string_view name, std::string_view bytes, std::int64_t seal) {
  if (seal != seal_of(name, bytes)) throw SqlError{SQLITE_CORRUPT, "the row of " + in_quotes(name) + " is damaged"};
}

}  // namespace schedulerd
