// Makes a binary switch ExecuTorch's registry to Lanewise as it loads, with no call from the app.
//
// The stock kernels register themselves from static initializers. Those run in link order, and a priority can only move
// ours in front of them. So the binary is linked with --wrap, which sends their calls of register_kernels here.
#include "lanewise/executorch.h"

using executorch::runtime::Error;
using Kernels = executorch::runtime::Span<const executorch::runtime::Kernel>;

// CMakeLists.txt defines LW_REGISTER_KERNELS as the mangled name of executorch::runtime::register_kernels.
Error register_stock_kernels(Kernels kernels) __asm__("__real_" LW_REGISTER_KERNELS);
// Exported, because GNU ld also wraps what the link's shared libraries name, and refuses to bind that to a hidden
// symbol.
LW_API Error register_and_take_over(Kernels kernels) __asm__("__wrap_" LW_REGISTER_KERNELS);

Error register_and_take_over(Kernels kernels) {
  const Error error = register_stock_kernels(kernels);
  lw_executorch_register();
  return error;
}

// Kernels in a shared library have registered by now, and without the wrapper. Going through it here also makes a link
// that lacks --wrap fail, where the app would otherwise run on the stock kernels unnoticed.
[[gnu::constructor]] static void take_over_at_load() { static_cast<void>(register_and_take_over({})); }
