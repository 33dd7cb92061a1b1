# shellcheck shell=bash
# The Debian packages that packaging/dev needs, and how it gets them without starting a service on this machine.

build_packages=(
  ccache cmake g++ ninja-build pkgconf tzdata
  libabsl-dev 'libboost-dev (>= 1.81) | libboost1.81-dev' libcli11-dev 'libcurl4-openssl-dev | libcurl-dev' libfmt-dev
  liblz4-dev libpq-dev libspdlog-dev libsqlite3-dev libsystemd-dev libxxhash-dev nlohmann-json3-dev
)
unit_test_packages=(libbenchmark-dev libgmock-dev libgtest-dev)
e2e_test_packages=(iproute2 openssl procps python3-jsonschema python3-pytest python3-pytest-xdist socat)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Whether the arguments, which are relations as in debian/control, hold already.
have() {
  local plan
  plan=$(LC_ALL=C apt-get satisfy --simulate --no-install-recommends --no-upgrade "$@" 2>/dev/null) && [[ $plan != *$'\nInst '* ]]
}

need() {
  have "$@" && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get satisfy -qq --no-install-recommends --no-upgrade "$@"
}

# The package would create a cluster and start it; the tests start their own.
need_postgresql() {
  have postgresql && return
  local setting=/etc/postgresql-common/createcluster.d/schedulerd-dev.conf status=0
  echo 'create_main_cluster = false' | as_root install -D -m 644 /dev/stdin "$setting"
  need postgresql || status=$?
  as_root rm "$setting"
  return "$status"
}

# The package that has promtool would start a Prometheus server, so it is only unpacked.
need_promtool() {
  PATH=$PATH:$PWD/build/tools/usr/bin
  hash promtool 2>/dev/null && return
  as_root apt-get update -qq
  mkdir -p build/tools
  (cd build/tools && apt-get download -qq -o APT::Sandbox::User=root prometheus &&
    dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb)
}

need_test_tools() {
  need "${build_packages[@]}" "${unit_test_packages[@]}" "${e2e_test_packages[@]}"
  need_postgresql
  need_promtool
}
