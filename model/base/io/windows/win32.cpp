#include "model/base/io/windows/win32.h"

#include "model/base/io/failure.h"

namespace loupe {

std::wstring toUtf16(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), wide.data(),
                                    static_cast<int>(wide.size())));
  return wide;
}

std::string toUtf8(std::wstring_view text) {
  constexpr size_t kMostBytesOfUnit = 3;
  std::string bytes(text.size() * kMostBytesOfUnit, '\0');
  bytes.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                                     static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

std::wstring fullPath(const Path& path) {
  const std::wstring given = toUtf16(path.string());
  return textFrom(
      [&](wchar_t* text, DWORD size) { return ::GetFullPathNameW(given.c_str(), size, text, nullptr); });
}

std::wstring systemPath(const Path& path) {
  std::wstring full = fullPath(path);
  if (full.empty() || full.starts_with(LR"(\\.\)") || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

Descriptor openHandle(const std::wstring& path, DWORD access, DWORD disposition, DWORD flags) {
  return owning(::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              nullptr, disposition, flags, nullptr));
}

Descriptor openToAsk(const std::wstring& path, DWORD flags) {
  return openHandle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);
}

std::wstring finalPathOf(const Descriptor& descriptor) {
  return textFrom([&](wchar_t* text, DWORD size) {
    return ::GetFinalPathNameByHandleW(handleOf(descriptor), text, size, FILE_NAME_NORMALIZED);
  });
}

namespace {

/// Windows' own messages are whole sentences in the user's language, which would not fit into ours.
class WindowsFailures final : public std::error_category {
  const char* name() const noexcept override { return "windows"; }

  std::error_condition default_error_condition(int code) const noexcept override {
    switch (code) {
      case ERROR_INVALID_NAME:
      case ERROR_BAD_NETPATH:
      case ERROR_BAD_NET_NAME:
      case ERROR_PATH_NOT_FOUND: return std::errc::no_such_file_or_directory;
      case ERROR_COMMITMENT_LIMIT: return std::errc::not_enough_memory;
      case ERROR_NO_DATA: return std::errc::broken_pipe;
      default: return std::system_category().default_error_condition(code);
    }
  }

  std::string message(int code) const override {
    if (code == ERROR_SHARING_VIOLATION || code == ERROR_USER_MAPPED_FILE)
      return "another program has it open";
    if (code == ERROR_INVALID_NAME) return "the name is not one that a file can have";
    return default_error_condition(code).message();
  }
};

}  // namespace

std::error_code lastFailure() {
  const DWORD code = ::GetLastError();
  static const WindowsFailures kCategory;
  return {static_cast<int>(code), kCategory};
}

}  // namespace loupe
