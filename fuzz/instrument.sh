#!/usr/bin/env bash
# Wraps rustc for this package alone, so that the fuzzer follows our own branches and shares the dependencies' build.
set -euo pipefail
[[ " $* " == *" src/lib.rs "* ]] || exec "$@"
exec "$@" -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4 \
  -C llvm-args=-sanitizer-coverage-inline-8bit-counters -C llvm-args=-sanitizer-coverage-pc-table \
  -C llvm-args=-sanitizer-coverage-trace-compares -C debug-assertions -C overflow-checks
