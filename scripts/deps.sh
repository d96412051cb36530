#!/bin/sh
# Installs whichever Debian packages the named groups need and this machine lacks.
set -eu

packages_of() {
  case $1 in
    build) echo g++ cmake ninja-build ccache libfmt-dev libxxhash-dev libcli11-dev \
      llvm-19-dev libsleef-dev ocl-icd-opencl-dev libzip-dev libstb-dev \
      libopenblas-dev liblapacke-dev libfftw3-dev libclblast-dev libvkfft-dev ;;
    mpi) echo libopenmpi-dev openmpi-bin ;;
    bench) echo libeigen3-dev ;;
    test) echo libgtest-dev libgmock-dev libboost-context-dev pocl-opencl-icd oclgrind python3 ;;
    sanitize) echo clang-19 libclang-rt-19-dev llvm-19 ;;
    python) echo python3-dev python3-venv ;;
    fuzz) echo clang-19 libclang-rt-19-dev python3 ;;
    format) echo clang-format-19 ;;
    lint) echo clang-tidy-22 ;;
    *) echo "deps: there is no group '$1'; choose among build, mpi, bench, test, sanitize, python, fuzz, format, lint" >&2
      exit 2 ;;
  esac
}

wanted=
for group in "$@"; do wanted="$wanted $(packages_of "$group")"; done

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "deps: this is not Debian; make sure that you have the equivalents of:$wanted"
  exit 0
fi

missing=
for package in $wanted; do
  dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
    grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" -eq 0 ]; then
  as_root=
elif command -v sudo >/dev/null; then
  as_root=sudo
else
  echo "deps: packages are missing; as root, run: apt-get install$missing" >&2
  exit 1
fi

echo "deps: installing$missing"
# One unreachable source fails the update, though the others may have all that is needed.
$as_root apt-get update -qq || echo "deps: some package lists could not be updated" >&2
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
  -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 $missing
