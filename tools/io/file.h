// Memory-mapped input, scratch memory and all-or-nothing output. POSIX only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace lanewise::io {

// Read-only bytes that keep their memory alive.
struct Bytes {
  std::shared_ptr<const uint8_t> data;
  size_t size = 0;

  Bytes slice(size_t offset, size_t length) const { return {{data, data.get() + offset}, length}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data.get()), size}; }
  // The unsigned integer in the first `length` bytes after `offset`.
  uint64_t little_endian(size_t offset, size_t length) const;
};

// Maps a whole regular file. Errors here do not repeat the path: see `about`.
Bytes map_file(const std::string& path);

// Zeroed memory, aligned for any element. Past kLargestHeapBlock it is a mapped, unlinked file in TMPDIR, so that a
// copy of a tensor may be as large as its file.
inline constexpr size_t kLargestHeapBlock = size_t{64} << 20U;
std::shared_ptr<uint8_t> allocate_scratch(size_t size);

// A file that appears at its path, whole, on commit. Until then it has a temporary name, which the destructor
// removes. A device or a pipe cannot be replaced, and is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;     // path_ with symbolic links followed.
  std::string temporary_;  // Empty when there is nothing to rename or remove.
  int descriptor_ = -1;
};

}  // namespace lanewise::io
