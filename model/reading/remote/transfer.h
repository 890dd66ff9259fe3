#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

/// One exchange with a server, by libcurl. The library is loaded when it is first needed, so that a local
/// file does not wait for it.
namespace loupe {

struct Reply {
  /// 0 if none came.
  int status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string, std::less<>> headers;
  std::string body;
  /// Where a redirect leads, as a whole URL.
  std::string redirect;
  /// It was cut off at the most that was allowed.
  bool isOverlong = false;
  /// Why the exchange broke off, if it did.
  std::string breakdown;
  /// Whether trying again could mend that.
  bool isPassing = true;

  /// Empty if it is absent.
  std::string header(std::string_view name) const;
};

struct Transfer {
  std::string url;
  std::vector<std::string> headers;
  bool wantsBody = true;
  int64_t mostBytes = 0;
};

/// Follows no redirect. Throws Cancelled as soon as it is stopped.
Reply perform(const Transfer& transfer, const std::stop_token& stop);

/// Of all the replies' bodies since the program began.
int64_t bytesFetched();

}  // namespace loupe
