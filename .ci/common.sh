# shellcheck shell=bash disable=SC2034 # The stages use its variables.
# Sourced by each stage: strict mode, the repository's root as working directory, and a scratch folder outside it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
jobs=$(getconf _NPROCESSORS_ONLN)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Downloaded tools and compiled objects outlive the checkout. For a cold run, name an empty folder in LANEWISE_CI_CACHE.
cache=$(realpath --canonicalize-missing "${LANEWISE_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lanewise}")
mkdir -p "$cache"

# Several stages compile the same objects. In its depend mode, ccache does not preprocess a file that it then compiles.
tools/install-packages
tools/install-packages ccache
export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$cache/ccache CCACHE_DEPEND=1
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs} CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$jobs}

# For a stage that runs little or none of the library, and does not look at its machine code. Most of a kernel's compile
# time goes to the inlining that it forces, so the attribute is renamed to one that does nothing.
no_optimisation='-O0;-Dalways_inline=unused'
unoptimised=-DLANEWISE_EXTRA_OPTIONS=$no_optimisation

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

# fetch_once <folder> <command>...: runs the command that fills a folder of the cache, unless it has succeeded before.
# The lock is for another stage or checkout that wants the same folder.
fetch_once() (
  flock 9
  [[ ! -e $1/.complete ]] || exit 0
  rm -rf "$1"
  quietly "${@:2}"
  touch "$1/.complete"
) 9>"$1.lock"

# use_sysroot <architecture>: what tools/cross-sysroot unpacks, where the presets look for it.
use_sysroot() {
  fetch_once "$cache/sysroot-$1" tools/cross-sysroot "$1" "$cache/sysroot-$1"
  mkdir -p build/sysroot
  [[ -d build/sysroot/$1 ]] || ln --symbolic --force --no-dereference "$cache/sysroot-$1" "build/sysroot/$1"
}

fetch_onnxruntime_headers() {
  local installer=integrations/onnxruntime/test/install-headers folder
  folder=$cache/onnxruntime-headers-$(cksum <$installer | cut -d' ' -f1) # The installer names the version.
  fetch_once "$folder" $installer "$folder"
  export ONNXRUNTIME_INCLUDE_DIR=$folder/include
}

# use_venv <name> <requirements>: sets `venv` to an environment of the cache that has them. The stage will install a
# package of its own there, so another checkout waits until it ends.
use_venv() {
  tools/install-packages python3-venv
  venv=$cache/$1-venv
  fetch_once "$venv" python3 -m venv "$venv"
  exec 8<"$venv"
  flock 8
  quietly "$venv/bin/pip" install --no-compile --requirement "$2"
}

# install_from_sdist <folder of a Python package> [<CMake variable>=<value>]: builds in $scratch/build, for `venv`.
# The vector kernels would take most of the time to compile. They give the bits of the scalar ones, and the stage
# `plugin` checks that a library like this one chooses them. With paths relative to the scratch folder, ccache can hit.
install_from_sdist() {
  quietly "$venv/bin/python" -m build --sdist --no-isolation --outdir "$scratch" "$1"
  mkdir "$scratch/sdist"
  tar --extract --file "$scratch"/*.tar.gz --strip-components=1 --directory "$scratch/sdist"
  CCACHE_BASEDIR=$scratch SKBUILD_BUILD_DIR=$scratch/build \
    SKBUILD_CMAKE_DEFINE="LANEWISE_WERROR=ON;LANEWISE_OMIT_ISAS=avx2${2:+;$2}" \
    quietly "$venv/bin/pip" install --no-compile --force-reinstall --no-cache-dir "$scratch/sdist"
}

# tidy <build folder> [<pattern of files>...]. Much of clang-tidy's time would go to the standard library's templates,
# so it parses only the templates that a file uses.
tidy() {
  quietly run-clang-tidy-19 -quiet -j "$CMAKE_BUILD_PARALLEL_LEVEL" -extra-arg=-fdelayed-template-parsing \
    -extra-arg=-Wno-unknown-warning-option -p "$@"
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
