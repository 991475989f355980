# Sourced by each stage: strict mode, the repository's root as working directory, and a scratch folder outside it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
jobs=$(getconf _NPROCESSORS_ONLN)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Several stages compile the same objects.
tools/install-packages
tools/install-packages ccache
export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=${CCACHE_DIR:-$root/build/ccache}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs} CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$jobs}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 || {
    cat "$scratch/output" >&2
    fail "$*"
  }
}

# configure <preset> [<CMake option>...]
configure() { quietly cmake --preset "$@" -DLANEWISE_WERROR=ON; }

# build_and_test <preset> [<CMake option>...]
build_and_test() {
  configure "$@"
  quietly cmake --build --preset "$1"
  ctest --preset "$1"
}

# build_and_test_only <preset> <folder of test/>...
build_and_test_only() {
  local preset=$1 IFS='|'
  shift
  configure "$preset"
  local targets=("${@/#/lanewise_}")
  quietly cmake --build --preset "$preset" --target "${targets[@]/%/_test}"
  ctest --preset "$preset" --tests-regex "^($*)\$"
}
