/* Lanewise as a kernel library for ExecuTorch; docs/executorch.md is its manual.
 *
 * Each kernel stands in front of the stock one, which gets every call that Lanewise does not take or would not speed
 * up. So link ExecuTorch's kernel libraries as before. They register themselves as they load, which must come first.
 */
#ifndef LANEWISE_EXECUTORCH_H_
#define LANEWISE_EXECUTORCH_H_

#include <stddef.h>

#include <lanewise.h>

#ifdef __cplusplus
#include <vector>

#include <executorch/runtime/kernel/operator_registry.h>

namespace lw {

/* For Module::load_method: a copy of ExecuTorch's registry, with Lanewise's kernels in place of the stock ones. It
 * lists the other operators too, since ExecuTorch logs an error for each one that the list lacks. Its last entry is
 * lanewise::attention, which only an export through Lanewise's keep_attention has. */
LW_API std::vector<executorch::runtime::Kernel> executorch_kernels();

}  // namespace lw

extern "C" {
#endif

/* Makes the same change in the registry itself, for apps that cannot pass a list. It applies to every method that is
 * loaded later, and no other thread may be loading one meanwhile. Returns how many operators Lanewise now serves: 0
 * means that no stock kernels were loaded. Calling it again is harmless. A binary that links
 * lanewise::executorch_autoregister calls it by itself, and so does Java's System.loadLibrary on the shared library.
 * It adds lanewise::attention to a registry of more than 200 kernels; a smaller one may have no room. */
LW_API size_t lw_executorch_register(void);

/* Gives LW_FLAG_FAST_MATH to the functions of F16 tensors, in every later call of a kernel. It starts off, unless the
 * library was built with LANEWISE_EXECUTORCH_FAST_MATH. */
LW_API void lw_executorch_set_fast_math(int is_on);

#ifdef __cplusplus
}
#endif

#endif /* LANEWISE_EXECUTORCH_H_ */
