#include "tools/io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "tools/io/error.h"

namespace lanewise::io {
namespace {

std::string last_system_error() { return std::generic_category().message(errno); }

class Descriptor {
 public:
  explicit Descriptor(int value) : value_(value) {
    if (value < 0) throw Error(last_system_error());
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(value_); }

  int get() const { return value_; }

 private:
  int value_;
};

// Without O_NONBLOCK, opening a pipe that has no writer would hang.
Descriptor open_to_read(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::shared_ptr<uint8_t> map(const Descriptor& file, size_t size, int protection) {
  void* address = mmap(nullptr, size, protection, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) throw Error("cannot map " + std::to_string(size) + " bytes: " + last_system_error());
  return {static_cast<uint8_t*>(address), [size](uint8_t* start) { munmap(start, size); }};
}

bool write_all(int descriptor, std::string_view bytes) {
  constexpr size_t kLargestWrite = size_t{1} << 30U;
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), std::min(bytes.size(), kLargestWrite));
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

std::shared_ptr<uint8_t> map_temporary_file(size_t size) {
  std::string path = std::filesystem::temp_directory_path() / "lanewise-XXXXXX";
  std::optional<DeferredSignals> until_unlinked(std::in_place);
  const Descriptor file(mkstemp(path.data()));
  unlink(path.c_str());
  until_unlinked.reset();
  // Written, not merely sized: a full disk is then an error here, and not a signal on first touch.
  const std::string zeros(size_t{1} << 20U, '\0');
  for (size_t done = 0; done < size; done += zeros.size()) {
    if (!write_all(file.get(), zeros)) throw Error(last_system_error());
  }
  return map(file, size, PROT_READ | PROT_WRITE);
}

// The file that writing to `path` would write, also if a link leads to one that does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  for (std::error_code ignored; std::filesystem::is_symlink(path, ignored);) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

// As far as allowed: only root may give a file away, and some file systems have no owners or modes.
void copy_owners_and_mode(int descriptor, const struct stat& old) {
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  for (const uid_t owner : {old.st_uid, kSameOwner}) {
    if (fchown(descriptor, owner, old.st_gid) == 0) break;
  }
  fchmod(descriptor, old.st_mode & 0777U);  // The mode given to open has lost the bits of the umask.
}

}  // namespace

uint64_t Bytes::little_endian(size_t offset, size_t length) const {
  uint64_t value = 0;
  for (size_t i = 0; i < length; ++i) value |= uint64_t{data.get()[offset + i]} << (8 * i);
  return value;
}

std::string lowercase_extension(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

Bytes map_file(const std::string& path) {
  const Descriptor file = open_to_read(path);
  struct stat status = {};
  if (fstat(file.get(), &status) != 0) throw Error(last_system_error());
  if (S_ISDIR(status.st_mode)) throw Error("is a folder, not a file");
  if (!S_ISREG(status.st_mode)) throw Error("is a pipe or a device, and only regular files can be mapped");
  if (static_cast<uint64_t>(status.st_size) > PTRDIFF_MAX) throw Error("is larger than the address space");
  const auto size = static_cast<size_t>(status.st_size);
  return {size == 0 ? allocate_scratch(0) : map(file, size, PROT_READ), size};
}

Bytes read_file(const std::string& path, size_t max_size) {
  const Descriptor file = open_to_read(path);
  fcntl(file.get(), F_SETFL, 0);  // Reads do wait for a writer that is there.
  const auto content = std::make_shared<std::vector<uint8_t>>();
  for (uint8_t buffer[16384];;) {
    const ssize_t count = read(file.get(), buffer, sizeof(buffer));
    if (count == 0) return {{content, content->data()}, content->size()};
    if (count < 0) throw Error(last_system_error());
    if (content->size() + static_cast<size_t>(count) > max_size)
      throw Error("is larger than " + std::to_string(max_size) + " bytes");
    content->insert(content->end(), buffer, buffer + count);
  }
}

std::shared_ptr<uint8_t> allocate_scratch(size_t size) {
  if (size > kLargestHeapBlock) {
    return about("temporary file of " + std::to_string(size) + " bytes", [&] { return map_temporary_file(size); });
  }
  const auto block = std::make_shared<std::vector<uint8_t>>(std::max<size_t>(size, 1));
  return {block, block->data()};
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail();
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  if (exists && access(path_.c_str(), W_OK) != 0) fail();
  target_ = follow_links(path_);
  create_temporary(exists ? old.st_mode & 0700U : 0666U);
  if (exists) copy_owners_and_mode(descriptor_, old);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (temporary_) unlink(temporary_->path());
}

void OutputFile::create_temporary(unsigned permissions) {
  const std::string prefix = std::filesystem::path(target_).replace_filename(".lanewise-" + std::to_string(getpid()));
  const DeferredSignals while_the_name_may_be_taken;
  for (size_t attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_.emplace(prefix + "-" + std::to_string(attempt));
    descriptor_ = open(temporary_->path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (descriptor_ < 0 && errno != EEXIST) fail();
  }
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail();
}

void OutputFile::sync() {
  if (temporary_ && fsync(descriptor_) != 0) fail();
}

void OutputFile::commit() {
  sync();
  if (temporary_ && std::rename(temporary_->path(), target_.c_str()) != 0) fail();
  temporary_.reset();
}

void OutputFile::fail() const {
  const std::string cause = last_system_error();
  throw Error(path_ + ": cannot write: " + cause);
}

}  // namespace lanewise::io
