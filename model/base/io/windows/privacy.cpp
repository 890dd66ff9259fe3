#include "model/base/io/privacy.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "model/base/io/windows/win32.h"

// It needs windows.h before it.
#include <aclapi.h>

namespace loupe {
namespace {

/// The list of who may do what with a file or a folder.
class AccessList {
public:
  explicit AccessList(const Path& path) : path_(systemPath(path)) {
    PSECURITY_DESCRIPTOR whole = nullptr;
    if (::GetNamedSecurityInfoW(path_.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr,
                                &list_, nullptr, &whole) != ERROR_SUCCESS)
      list_ = nullptr;
    memory_.reset(whole);
  }

  /// FAT has none, and then all may do everything.
  bool exists() const { return list_ != nullptr; }

  /// Those whom it lets read.
  std::vector<PSID> readers() const {
    std::vector<PSID> found;
    for (DWORD index = 0; index < list_->AceCount; ++index) {
      ACCESS_ALLOWED_ACE* grant = grantAt(index);
      if (grant && (grant->Mask & (FILE_READ_DATA | GENERIC_READ | GENERIC_ALL)) != 0)
        found.push_back(&grant->SidStart);
    }
    return found;
  }

  /// Takes every right from those who may not keep it. The rest is then no longer inherited.
  template <class Test>
  bool keepOnly(const Test& mayKeep, PSID user) {
    const DWORD before = list_->AceCount;
    for (DWORD index = before; index-- > 0;)
      if (ACCESS_ALLOWED_ACE* grant = grantAt(index); grant && !mayKeep(&grant->SidStart))
        ::DeleteAce(list_, index);
    return list_->AceCount == before || storeWithFullRightsOf(user);
  }

private:
  ACCESS_ALLOWED_ACE* grantAt(DWORD index) const {
    void* entry = nullptr;
    const bool isGrant =
        ::GetAce(list_, index, &entry) && static_cast<ACE_HEADER*>(entry)->AceType == ACCESS_ALLOWED_ACE_TYPE;
    return isGrant ? static_cast<ACCESS_ALLOWED_ACE*>(entry) : nullptr;
  }

  /// The user may have had rights only as a member of a group that has just lost them.
  bool storeWithFullRightsOf(PSID user) {
    for (DWORD index = 0; index < list_->AceCount; ++index)
      if (void* entry = nullptr; ::GetAce(list_, index, &entry))
        static_cast<ACE_HEADER*>(entry)->AceFlags &= ~INHERITED_ACE;
    EXPLICIT_ACCESSW rights{FILE_ALL_ACCESS, GRANT_ACCESS, SUB_CONTAINERS_AND_OBJECTS_INHERIT};
    ::BuildTrusteeWithSidW(&rights.Trustee, user);
    PACL stored = nullptr;
    if (::SetEntriesInAclW(1, &rights, list_, &stored) != ERROR_SUCCESS) return false;
    const LocalMemory freeing(stored, ::LocalFree);
    SECURITY_DESCRIPTOR whole{};
    ::InitializeSecurityDescriptor(&whole, SECURITY_DESCRIPTOR_REVISION);
    ::SetSecurityDescriptorDacl(&whole, TRUE, stored, FALSE);
    ::SetSecurityDescriptorControl(&whole, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
    return ::SetFileSecurityW(path_.c_str(), DACL_SECURITY_INFORMATION, &whole) != 0;
  }

  using LocalMemory = std::unique_ptr<void, decltype(&::LocalFree)>;

  std::wstring path_;
  PACL list_ = nullptr;
  LocalMemory memory_{nullptr, ::LocalFree};
};

PSID thisUser() {
  struct UserOfToken {
    UserOfToken() {
      HANDLE token = nullptr;
      ::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &token);
      DWORD filled = 0;
      ::GetTokenInformation(handleOf(owning(token)), TokenUser, this, sizeof(*this), &filled);
    }

    TOKEN_USER user{};
    std::array<uint8_t, SECURITY_MAX_SID_SIZE> roomForSid{};
  };
  static const UserOfToken kUser;
  return kUser.user.User.Sid;
}

bool isOneOf(PSID who, std::initializer_list<WELL_KNOWN_SID_TYPE> kinds) {
  return std::ranges::any_of(kinds,
                             [&](WELL_KNOWN_SID_TYPE kind) { return ::IsWellKnownSid(who, kind) != 0; });
}

/// Returns whether nobody else is left who can read it.
bool restrictTo(const Path& path, const std::vector<PSID>& readers) {
  const auto mayKeep = [&](PSID who) {
    // As root does elsewhere, these can read everything anyway.
    return isOneOf(who, {WinLocalSystemSid, WinBuiltinAdministratorsSid, WinCreatorOwnerSid}) ||
           ::EqualSid(who, thisUser()) ||
           std::ranges::any_of(readers, [&](PSID reader) { return ::EqualSid(who, reader) != 0; });
  };
  AccessList list(path);
  return list.exists() && list.keepOnly(mayKeep, thisUser());
}

}  // namespace

void makeAsPrivateAs(const Path& copy, const Path& original) {
  const AccessList ofOriginal(original);
  if (!ofOriginal.exists()) return;
  const std::vector<PSID> readers = ofOriginal.readers();
  const auto isEveryone = [](PSID who) {
    return isOneOf(who, {WinWorldSid, WinAuthenticatedUserSid, WinBuiltinUsersSid});
  };
  if (std::ranges::none_of(readers, isEveryone)) restrictTo(copy, readers);
}

// Here a closed folder does not shield its files. They inherit its list, and that is what counts.
void makeAsPrivateAsFoldersOf(const Path& /*copy*/, const Path& /*destination*/, const Path& /*original*/) {}

void takeOverPermissions(const Path& file, const Path& replaced) {
  makeAsPrivateAs(file, replaced);
}

bool makeFolderPrivate(const Path& folder) {
  return restrictTo(folder, {});
}

// Its files would stay as closed as it was, even after they have moved.
uint32_t closeFolderForNow(const Path& /*folder*/) {
  return 0;
}

void reopenFolder(const Path& /*folder*/, uint32_t /*permissions*/) {}

}  // namespace loupe
