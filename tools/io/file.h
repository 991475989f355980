// Memory-mapped input, scratch memory and all-or-nothing output. POSIX only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/io/signals.h"

namespace lanewise::io {

// Read-only bytes that keep their memory alive.
struct Bytes {
  std::shared_ptr<const uint8_t> data;
  size_t size = 0;

  Bytes slice(size_t offset, size_t length) const { return {{data, data.get() + offset}, length}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data.get()), size}; }
  bool starts_with(std::string_view prefix) const { return text().substr(0, prefix.size()) == prefix; }
  // The unsigned integer in the first `length` bytes after `offset`.
  uint64_t little_endian(size_t offset, size_t length) const;
};

// ".npy" for "x.NPY".
std::string lowercase_extension(const std::string& path);

// Maps a whole regular file. Errors here do not repeat the path: see `about`.
Bytes map_file(const std::string& path);

// Reads a small file, or a pipe, to its end.
Bytes read_file(const std::string& path, size_t max_size);

// Zeroed memory, aligned for any element. Past kLargestHeapBlock it is a mapped, unlinked file in TMPDIR, so that a
// copy of a tensor may be as large as its file.
inline constexpr size_t kLargestHeapBlock = size_t{64} << 20U;
std::shared_ptr<uint8_t> allocate_scratch(size_t size);

// A file that appears at its path, whole, on commit, with the mode and the owners of the one that it replaces. Until
// then it has a temporary name, which the destructor or a fatal signal removes. A device or a pipe cannot be replaced,
// and is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Waits for the disk. After this, commit is quick and seldom fails.
  void sync();
  void commit();

 private:
  void create_temporary(unsigned permissions);
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;                        // path_ with symbolic links followed.
  std::optional<RemovedOnSignal> temporary_;  // Empty when there is nothing to rename or remove.
  int descriptor_ = -1;
};

}  // namespace lanewise::io
