#!/bin/sh
# Installs whichever packages the named groups need and this Debian 12 lacks; elsewhere, lists them.
set -eu

packages_of() {
  case $1 in
    build) echo g++ cmake make ninja-build ccache libfmt-dev libxxhash-dev libcli11-dev \
      llvm-19-dev libsleef-dev ocl-icd-opencl-dev libzip-dev libstb-dev \
      libopenblas-dev liblapacke-dev libfftw3-dev libclblast-dev libvkfft-dev
      case ${CXX-} in *clang++-19) echo clang-19 ;; esac ;;
    mpi) echo libopenmpi-dev openmpi-bin ;;
    bench) echo libeigen3-dev pocl-opencl-icd ;;
    test) echo libgtest-dev libgmock-dev libboost-context-dev pocl-opencl-icd oclgrind python3 ;;
    sanitize) echo clang-19 libclang-rt-19-dev llvm-19 ;;
    python) echo python3-dev python3-venv ca-certificates ;;
    package) echo git pkgconf dpkg-dev file ;;
    fuzz) echo clang-19 libclang-rt-19-dev python3 ;;
    docs) echo doxygen python3 ;;
    format) echo clang-format-19 ;;
    lint) echo clang-tidy-22 ;;
    *) echo "deps: there is no group '$1'; choose among build, mpi, bench, test, sanitize, python, package, fuzz, docs, format, lint" >&2
      exit 2 ;;
  esac
}

is_installed() {
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

ask_root_to_install() {
  echo "deps: packages are missing; as root, run: apt-get update && apt-get install$missing" >&2
  exit 1
}

missing=
for group in "$@"; do
  packages=$(packages_of "$group")
  for package in $packages; do
    case "$missing " in *" $package "*) continue ;; esac
    is_installed "$package" || missing="$missing $package"
  done
done
[ -n "$missing" ] || exit 0

if ! is_debian_12; then
  echo "deps: this is not Debian 12; make sure that you have these packages, or their equivalents:$missing"
  exit 0
fi

if [ "$(id -u)" -eq 0 ]; then
  as_root=
elif command -v sudo >/dev/null && sudo true; then
  as_root=sudo
else
  ask_root_to_install
fi

# One unreachable source fails the update, though the others may have all that is needed.
$as_root apt-get update -qq || echo "deps: some package lists could not be updated" >&2

# One unknown name would stop apt from installing any, and few packages are needed by every command.
offered=
absent=
for package in $missing; do
  if LC_ALL=C apt-cache policy "$package" | grep -q 'Candidate: [0-9]'; then
    offered="$offered $package"
  else
    absent="$absent $package"
  fi
done

if [ -n "$offered" ]; then
  echo "deps: installing$offered"
  # dpkg needs sbin on the path, which a plain su leaves out.
  # shellcheck disable=SC2086
  $as_root env DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 $offered
fi
if [ -n "$absent" ]; then
  echo "deps: apt does not offer$absent; its sources must include bookworm and bookworm-security" >&2
  # That one is only in bookworm-security, and only the linter will miss it.
  [ "$absent" = " clang-tidy-22" ] || exit 1
fi
