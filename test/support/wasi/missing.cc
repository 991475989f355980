// What the tests need and WASI's C++ library lacks.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

// A program starts at the root, wherever it was run from.
[[gnu::constructor]] static void enter_working_folder() {
  if (const char* folder = std::getenv("PWD")) chdir(folder);
}

extern "C" {

void* __cxa_allocate_exception(size_t size) noexcept { return std::malloc(size); }

// The tests throw only when they have failed, so a throw may end the program.
void __cxa_throw(void* thrown, void* /*type*/, void (* /*destroy*/)(void*)) {
  std::fprintf(stderr, "thrown: %s\n", static_cast<std::exception*>(thrown)->what());
  std::exit(EXIT_FAILURE);
}

// The only thread ends with the program, which needs no tidying.
int __cxa_thread_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*module*/) { return 0; }

}  // extern "C"
