#pragma once

#include <optional>

#include "model/base/io/byte_source.h"
#include "model/reading/remote/transfer.h"

/// The rules for every request: who gets the token, which redirects are followed, and what is tried again.
namespace loupe {

struct WebRequest {
  std::string url;
  /// It goes to the Hub's origin alone, and no longer once a redirect has left that.
  bool mayHaveToken = false;
  /// Otherwise it is a HEAD, which stops at a redirect that leaves the origin.
  bool wantsBody = true;
  std::optional<ByteRange> range;
  int64_t mostBytes = 0;
  /// After a passing fault.
  bool isTriedAgain = true;
};

struct Answer : Reply {
  /// Where the redirects ended.
  std::string url;
  /// Those that the Hub put on a redirect, such as the commit and the file's hash.
  std::map<std::string, std::string, std::less<>> fromHub;
  bool hadToken = false;

  bool isSuccess() const { return status >= 200 && status < 300; }
  std::string hubHeader(std::string_view name) const;
};

/// Throws ServerUnavailable unless a whole reply comes that is no passing fault. It may be a refusal.
Answer send(const WebRequest& request, const std::stop_token& stop);

/// Throws the NetworkFailure that explains a refusal.
[[noreturn]] void throwRefusal(const Answer& answer);
/// Throws a NetworkFailure unless a link in a reply from one URL may be followed to another.
void requireSafeStep(std::string_view from, std::string_view to);

}  // namespace loupe
