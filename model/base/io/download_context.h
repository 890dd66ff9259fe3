#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

namespace loupe {

/// What a job may download without asking.
inline constexpr int64_t kFreeDownloadBytes = 256'000'000;

/// The same for what the window starts by itself, as when the selection moves.
inline constexpr int64_t kUnaskedDownloadBytes = 8 << 20;

/// One job's dealings with the network. A parser or a decoder reaches a remote file through plain views of
/// bytes, so that file finds the job by the thread that it runs on.
class DownloadContext {
public:
  struct Need {
    int64_t bytes = 0;
    /// Otherwise the job has come this far, and will need more.
    bool isKnown = true;
  };

  /// A server has asked for a pause, as under a rate limit.
  struct Wait {
    std::string server;
    int64_t seconds = 0;
    /// 0 once it is over.
    int64_t secondsLeft = 0;

    /// "Waiting 42 s, as huggingface.co asks"
    std::string text() const;
  };

  /// `ask` returns if the download may go ahead, and otherwise throws something that is no Error. Any of the
  /// job's threads may call either function.
  DownloadContext(std::stop_token stop, std::function<void(Need)> ask,
                  std::function<void(const Wait&)> showWait)
      : stop_(std::move(stop)), ask_(std::move(ask)), showWait_(std::move(showWait)) {}

  /// While it lives, the thread downloads in that context, which may be null.
  class Scope {
  public:
    explicit Scope(DownloadContext* downloads);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    DownloadContext* earlier_;
  };

  /// Null on a thread that has none.
  static DownloadContext* current();
  static std::stop_token currentStop();
  /// Says how much the work that follows will download, so that the question comes before any of it.
  static void announce(int64_t bytes, int64_t freeBytes = kFreeDownloadBytes);
  /// Counts what is about to be requested. It asks if nobody announced that much.
  static void spend(int64_t bytes);
  static void tellOfWait(const Wait& wait);

private:
  void require(Need need);

  std::stop_token stop_;
  std::function<void(Need)> ask_;
  std::function<void(const Wait&)> showWait_;
  std::atomic<int64_t> spent_ = 0;
  std::atomic<bool> isAllowed_ = false;
};

}  // namespace loupe
