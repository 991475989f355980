// libFuzzer target: every reader must refuse a file with an io::Error, or give tensors that lie inside it.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>

#include "lanewise.h"
#include "tools/io/error.h"
#include "tools/io/npy.h"
#include "tools/io/safetensors.h"
#include "tools/io/tensor.h"

namespace lanewise::io {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

template <typename Action>
void allow_refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    require(!message.empty() && printable(message) == message);
  }
}

void read_every_way(const StoredTensor& stored, const Bytes& file) {
  require(stored.bytes.data.get() >= file.data.get());
  require(stored.bytes.text().end() <= file.text().end());
  const std::string name = printable(stored.name);
  require(std::none_of(name.begin(), name.end(), [](unsigned char c) { return c < 0x20 || c == 0x7F; }));

  if (stored.opaque_bits != 0) {
    const Tensor bits = load_opaque(stored);
    require(bits.bytes.size == byte_size(bits.datatype, bits.dims));
  }
  for (const lw_datatype as : {lw_datatype_undefined, lw_bf16, lw_s4, lw_u4, lw_f8e4m3fn}) {
    if (as != lw_datatype_undefined && !can_load_as(stored, as)) continue;
    allow_refusal([&] {
      const Tensor tensor = row_major(unpack_nibbles(load(stored, as)));
      require(tensor.dims == stored.dims && tensor.bytes.size == byte_size(tensor.datatype, tensor.dims));
    });
  }
}

}  // namespace
}  // namespace lanewise::io

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace io = lanewise::io;
  const io::Bytes file = io::view(lw_u8, {size}, data).bytes;
  io::allow_refusal([&] { io::read_every_way(io::parse_npy(file), file); });
  io::allow_refusal([&] {
    for (const io::StoredTensor& tensor : io::parse_safetensors(file).tensors) io::read_every_way(tensor, file);
  });
  if (size >= 2) {
    // The first two bytes choose a raw dump's type and length.
    const auto datatype = static_cast<lw_datatype>(lw_f32 + (data[0] % lw_f8e5m2));
    io::allow_refusal([&] { io::read_every_way(io::parse_raw(file, datatype, {data[1]}), file); });
  }
  return 0;
}
