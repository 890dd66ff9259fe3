#include "model/base/io/descriptor.h"

#include <algorithm>
#include <vector>

#include "model/base/io/draft.h"
#include "model/base/io/windows/win32.h"

// It needs windows.h before it.
#include <winioctl.h>

namespace loupe {
namespace {

constexpr size_t kMostBytesOfCall = 1 << 20;

int64_t nanosecondsSince1970(LARGE_INTEGER time) {
  constexpr uint64_t kTicksFrom1601 = 116'444'736'000'000'000;
  return static_cast<int64_t>((time.QuadPart - kTicksFrom1601) * 100);
}

OVERLAPPED placeAt(int64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

int64_t writeCopy(HANDLE file, Bytes bytes, OVERLAPPED* place) {
  // A mapping that has let go of its file takes it up again when we read it, but not when the system does.
  const Bytes taken = bytes.first(std::min(bytes.size(), kMostBytesOfCall));
  const std::vector<uint8_t> copy(taken.begin(), taken.end());
  DWORD written = 0;
  return ::WriteFile(file, copy.data(), static_cast<DWORD>(copy.size()), &written, place) ? int64_t{written}
                                                                                          : -1;
}

/// A console takes UTF-16, whatever its code page is.
int64_t writeToConsole(HANDLE console, Bytes bytes) {
  constexpr size_t kMostBytes = 16 << 10;
  size_t count = std::min(bytes.size(), kMostBytes);
  const auto continuesCharacter = [&](size_t at) { return at < bytes.size() && (bytes[at] & 0xC0) == 0x80; };
  while (count > 1 && continuesCharacter(count)) --count;
  const std::wstring text = toUtf16(asText(bytes.first(count)));
  DWORD written = 0;
  if (!::WriteConsoleW(console, text.data(), static_cast<DWORD>(text.size()), &written, nullptr)) return -1;
  return static_cast<int64_t>(count);
}

Descriptor openFor(const Path& path, Descriptor::Use use) {
  constexpr DWORD kBoth = GENERIC_READ | GENERIC_WRITE;
  using enum Descriptor::Use;
  switch (use) {
    case Read: return openHandle(systemPath(path), GENERIC_READ, OPEN_EXISTING);
    case Update: return openHandle(systemPath(path), kBoth, OPEN_EXISTING);
    // A draft is made as private as what it replaces while it is still empty.
    case Create:
    case CreatePrivate: return openHandle(systemPath(path), GENERIC_WRITE, CREATE_NEW);
    case Cache: return openHandle(systemPath(path), kBoth, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT);
    case Write: break;
  }
  return openHandle(systemPath(path), GENERIC_WRITE, OPEN_EXISTING);
}

}  // namespace

std::optional<FileStamp> FileStamp::of(const Path& path) {
  const std::wstring name = systemPath(path);
  // To open a pipe would be to connect to it.
  if (name.starts_with(LR"(\\.\)")) return FileStamp{.isSpecial = true};
  const Descriptor opened = openToAsk(name);
  return opened.isOpen() ? opened.stamp() : std::nullopt;
}

Descriptor::Descriptor(const Path& path, Use use) : Descriptor(openFor(path, use)) {}

Descriptor Descriptor::temporaryIn(const Path& folder) {
  return openHandle(systemPath(folder / draftName()), GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                    FILE_FLAG_DELETE_ON_CLOSE);
}

std::optional<FileStamp> Descriptor::stamp() const {
  BY_HANDLE_FILE_INFORMATION file{};
  FILE_BASIC_INFO times{};
  if (!::GetFileInformationByHandle(handleOf(*this), &file) ||
      !::GetFileInformationByHandleEx(handleOf(*this), FileBasicInfo, &times, sizeof(times)))
    return std::nullopt;
  const uint64_t index = uint64_t{file.nFileIndexHigh} << 32 | file.nFileIndexLow;
  return FileStamp{.device = file.dwVolumeSerialNumber,
                   // Some servers do not number their files.
                   .inode = index != 0 ? index : std::hash<std::wstring>()(finalPathOf(*this)),
                   .size = int64_t{file.nFileSizeHigh} << 32 | file.nFileSizeLow,
                   .modifiedNanoseconds = nanosecondsSince1970(times.LastWriteTime),
                   .changedNanoseconds = nanosecondsSince1970(times.ChangeTime),
                   .isFolder = (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0};
}

int64_t Descriptor::readAt(int64_t offset, std::span<uint8_t> out) const {
  constexpr size_t kMostBytes = 1 << 30;
  OVERLAPPED place = placeAt(offset);
  DWORD got = 0;
  if (::ReadFile(handleOf(*this), out.data(), static_cast<DWORD>(std::min(out.size(), kMostBytes)), &got,
                 &place))
    return got;
  return ::GetLastError() == ERROR_HANDLE_EOF ? 0 : -1;
}

int64_t Descriptor::writeAt(int64_t offset, Bytes bytes) const {
  OVERLAPPED place = placeAt(offset);
  return writeCopy(handleOf(*this), bytes, &place);
}

int64_t Descriptor::write(Bytes bytes) const {
  DWORD mode = 0;
  return ::GetConsoleMode(handleOf(*this), &mode) ? writeToConsole(handleOf(*this), bytes)
                                                  : writeCopy(handleOf(*this), bytes, nullptr);
}

int64_t Descriptor::copyAt(int64_t /*offset*/, const Descriptor& /*source*/, ByteRange /*range*/) const {
  return 0;
}

bool Descriptor::resize(int64_t size) const {
  const std::optional<FileStamp> before = stamp();
  if (!before) return false;
  // Another window may have it mapped, and then even the same size is refused.
  if (before->size != size) {
    // FAT has no holes, so there the file takes all its room.
    DWORD returned = 0;
    ::DeviceIoControl(handleOf(*this), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &returned, nullptr);
    FILE_END_OF_FILE_INFO end{.EndOfFile = {.QuadPart = size}};
    if (!::SetFileInformationByHandle(handleOf(*this), FileEndOfFileInfo, &end, sizeof(end))) return false;
  }
  FILETIME now{};
  ::GetSystemTimeAsFileTime(&now);
  return ::SetFileTime(handleOf(*this), nullptr, nullptr, &now) != 0;
}

bool Descriptor::sendToDisk(ByteRange /*range*/, int64_t /*awaitedBytes*/) const {
  return true;
}

bool Descriptor::sync() const {
  return ::FlushFileBuffers(handleOf(*this)) != 0;
}

bool Descriptor::close() {
  const bool isClosed = !isOpen() || ::CloseHandle(handleOf(*this)) != 0;
  handle_ = kNone;
  return isClosed;
}

}  // namespace loupe
