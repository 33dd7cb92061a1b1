#include "daemon/cluster/libpq.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace schedulerd {

void* libpq_symbol(const char* name) {
  void* library = ::dlopen("libpq.so.5", RTLD_NOW);
  void* symbol = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error{std::string{::dlerror()} + "; install the package libpq5"};
  return symbol;
}

}  // namespace schedulerd
