#!/bin/sh
# Runs a command under Oclgrind's checks. Oclgrind's own status is 0 whatever it finds, so this
# fails if anything at all is written to standard error.
set -u

# Its optimiser makes intrinsics, such as llvm.abs, that its interpreter lacks.
status=0
{ diagnostics=$(oclgrind --data-races --uniform-writes --uninitialized --check-api \
  --build-options -cl-opt-disable --max-errors 10 "$@" 2>&1 >&3) || status=$?; } 3>&1

if [ -n "$diagnostics" ]; then
  printf '%s\n' "$diagnostics" >&2
  exit 1
fi
exit "$status"
