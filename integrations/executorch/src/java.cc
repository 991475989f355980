// Lets a Java or Kotlin app on a shared ExecuTorch switch to Lanewise with System.loadLibrary. Only the shared library
// has this file: a static one would clash with the JNI_OnLoad of the binary that it joins.
#include <cstdint>

#include "lanewise/executorch.h"

// The virtual machine is not used, so jni.h is not needed. A version of -1 makes loadLibrary throw.
extern "C" LW_API int32_t JNI_OnLoad(void* /*machine*/, void* /*reserved*/) {
  constexpr int32_t kVersion1Point6 = 0x00010006;
  return lw_executorch_register() > 0 ? kVersion1Point6 : -1;
}
