#pragma once

#include <mutex>

#include "tests/support/files.h"
#include "tests/support/loopback_server.h"

namespace loupe::test {

/// Serves a folder as the Hub serves the repository org/model: its listing comes in pages, and each large
/// file by a redirect to a signed URL on a second server. While it lives, HF_ENDPOINT names it, and the
/// environment has no token, no proxy and empty caches.
class FakeHub {
public:
  /// Gets each request with its sound reply, and may spoil that.
  using Meddler = std::function<void(const HttpRequest&, HttpReply&)>;
  static constexpr const char* kAddress = "hf://org/model";

  /// With no folder it serves `files`.
  explicit FakeHub(const std::string& folder = {}, bool isSecure = false);
  FakeHub(const FakeHub&) = delete;
  FakeHub& operator=(const FakeHub&) = delete;
  ~FakeHub();

  void meddleWithHub(Meddler meddler);
  void meddleWithStorage(Meddler meddler);
  /// The URLs that have been handed out are refused from now on.
  void expireSignatures();
  /// Moves the main branch to a new commit. The earlier ones serve the same folder.
  void push();
  std::string commit() const;
  /// As a new program would: it knows nothing but what is on the disk.
  void restart() const;
  int64_t bytesSent() const { return hub.bytesSent() + storage.bytesSent(); }

  const Folder files;
  /// Has "cache" for our ranges, and "hf" for HF_HOME.
  const Folder home;

private:
  HttpReply answerAsHub(const HttpRequest& request);
  HttpReply answerAsStorage(const HttpRequest& request);
  HttpReply listing(const QUrl& url) const;
  HttpReply resolve(const QString& path, const HttpRequest& request) const;

  std::string folder_;
  mutable std::recursive_mutex mutex_;
  Meddler hubMeddler_;
  Meddler storageMeddler_;
  int signature_ = 1;
  int commits_ = 1;

public:
  /// It also serves each file with no signature, below "/plain/".
  const LoopbackServer storage;
  const LoopbackServer hub;
};

std::string sha256Of(const std::string& bytes);

}  // namespace loupe::test
