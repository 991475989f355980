/* Loads the plug-in named by its argument, and tells it the best ISA by the compiler's own detection. */
#include <dlfcn.h>
#include <stdio.h>

static const char* best_isa(void) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return "scalar";
  if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl")) return "avx2";
  return __builtin_cpu_supports("avx512vbmi") ? "avx512vbmi" : "avx512";
}

int main(int argc, char** argv) {
  void* plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  const char* (*first_fault)(const char*) = plugin != NULL ? dlsym(plugin, "first_fault") : NULL;
  if (first_fault == NULL) {
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: host PLUGIN");
    return 2;
  }
  const char* fault = first_fault(best_isa());
  if (fault != NULL) {
    fprintf(stderr, "the plug-in failed: %s\n", fault);
    return 1;
  }
  printf("the plug-in runs on %s\n", best_isa());
  return 0;
}
