# Only libpq's headers: the library is loaded when the settings name a cluster.
find_package(PostgreSQL REQUIRED)
folder_library(cluster engine ${CMAKE_DL_LIBS})
target_include_directories(cluster SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})
