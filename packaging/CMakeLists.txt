# What `cmake --install` installs. It writes nothing in /etc: the settings are optional, and the units make the folders.

set(SYSTEM_UNIT_DIR lib/systemd/system CACHE STRING "Where the system's systemd units go")
# Unlike lib/, systemd searches this one below ~/.local too.
set(USER_UNIT_DIR ${CMAKE_INSTALL_DATADIR}/systemd/user CACHE STRING "Where the units for a user's own systemd go")
set(ZSH_COMPLETION_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where the completion for zsh goes")

# The daemon finds these by their place relative to itself.
cmake_path(SET libexec NORMALIZE ${CMAKE_INSTALL_BINDIR}/../libexec/schedulerd)
install(TARGETS schedulerd schedctl)
install(TARGETS schedulerd-runner schedulerd-http DESTINATION ${libexec})

install(FILES completions/schedctl.bash RENAME schedctl DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_schedctl DESTINATION ${ZSH_COMPLETION_DIR})
install(DIRECTORY ../config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/schedulerd FILES_MATCHING PATTERN *.schema.json
        PATTERN demo EXCLUDE PATTERN examples EXCLUDE PATTERN jobs.d EXCLUDE)
install(DIRECTORY ../docs ../config/examples TYPE DOC)
install(FILES ../README.md TYPE DOC)
install(FILES ../CHANGELOG.md RENAME NEWS.md TYPE DOC)
install(FILES ../config/alerts.yml ../config/schedulerd.json DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

configure_file(install_generated.cmake.in install_generated.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install_generated.cmake)
