cmake_minimum_required(VERSION 3.25)
project(schedulerd VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# A folder is one translation unit: most of a file's cost is its headers, for the compiler and for clang-tidy alike.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The folders call each other's small functions all the time.
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

include(CheckPIESupported)
include(GNUInstallDirs)
check_pie_supported()

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(xxhash REQUIRED libxxhash)

add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers -Wno-subobject-linkage
                    -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections)
# When it optimises, g++ takes checked uses of std::optional and std::variant for uninitialised ones.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-Wno-maybe-uninitialized>)
# It also clears small structs with `rep stos`, which takes longer to start than memset takes in all.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<NOT:$<CONFIG:Debug>>:-mstringop-strategy=libcall>)
endif()
add_compile_definitions(SCHEDULERD_VERSION="${PROJECT_VERSION}" $<$<CONFIG:Release>:_FORTIFY_SOURCE=2>)
# With -Og, g++ fails to inline what xxHash insists on.
add_compile_definitions($<$<CONFIG:Debug>:XXH_NO_INLINE_HINTS=1>)
add_link_options(LINKER:--as-needed,--gc-sections,-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})

# The sources of the calling folder, less its main.cpp, as a library that depends on the remaining arguments.
function(folder_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Abseil's dozen shared libraries would be a third of a short command's time, and much of a small daemon's memory. Its
# archives come first and whole, so the shared ones are not needed, and --gc-sections drops what is not used.
function(link_abseil_statically target)
  foreach(part strings strings_internal time time_zone hash city low_level_hash raw_hash_set int128 base spinlock_wait
               raw_logging_internal throw_delegate)
    find_library(absl_${part}_archive libabsl_${part}.a)
    if(absl_${part}_archive)
      target_link_options(${target} PRIVATE -Wl,--whole-archive,${absl_${part}_archive},--no-whole-archive)
    endif()
  endforeach()
endfunction()

# Loading the C++ library would be much of a short command's time, and of the resident programs' memory.
function(link_cxx_statically target)
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# Adds each folder below the calling one that has a CMakeLists.txt.
function(add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_subdirectory(common)
add_subdirectory(daemon)
add_subdirectory(ctl)
add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
