// Runs the first example of one of the tiny models.
#include <executorch/extension/module/module.h>
#include <lanewise/executorch.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  executorch::extension::Module model(argv[1]);
  const auto loaded = model.load_method("forward", nullptr, nullptr, nullptr, lw::executorch_kernels());
  return loaded == executorch::runtime::Error::Ok && model.forward(*model.get("input0")).ok() ? 0 : 1;
}
