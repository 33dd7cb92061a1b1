#include "daemon/app/daemon.hpp"

int main(int argc, char** argv) { return schedulerd::run_daemon(argc, argv); }
