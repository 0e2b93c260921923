#!/bin/sh
# Builds a second copy of the package under AddressSanitizer and UBSan, and runs tests on it.
# Usage, from the root of the checkout: tests/cpu/sanitize.sh [pytest arguments]
set -eu
python=${PYTHON:-python}
compiler=${CXX:-g++}
OPGRAPH_SANITIZE=address,undefined "$python" setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
[ $# -gt 0 ] || set -- tests/cpu

# Python itself is not instrumented, so the runtime must load first, and with it the library whose throws it intercepts.
LD_PRELOAD="$($compiler -print-file-name=libasan.so) $($compiler -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
    PYTHONPATH="$PWD/build/sanitize/lib" "$python" -m pytest --capture=sys "$@"
