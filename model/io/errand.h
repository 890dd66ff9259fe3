#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <stop_token>

namespace loupe {

/// What a job may download without asking.
inline constexpr int64_t kFreeDownloadBytes = 256'000'000;

/// The same for what the window starts by itself, as when the selection moves.
inline constexpr int64_t kUnaskedDownloadBytes = 8 << 20;

/// One job's dealings with the network. A parser or a decoder reaches a remote file through plain views of
/// bytes, so that file finds the job by the thread that it runs on.
class Errand {
public:
  struct Need {
    int64_t bytes = 0;
    /// Otherwise the job has come this far, and will need more.
    bool isKnown = true;
  };

  /// `ask` returns if the download may go ahead, and otherwise throws something that is no Error.
  Errand(std::stop_token stop, std::function<void(Need)> ask)
      : stop_(std::move(stop)), ask_(std::move(ask)) {}

  /// While it lives, the thread works for the errand, which may be null.
  class Scope {
  public:
    explicit Scope(Errand* errand);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    Errand* earlier_;
  };

  /// Null on a thread that works for none.
  static Errand* current();
  static std::stop_token currentStop();
  /// Says how much the work that follows will download, so that the question comes before any of it.
  static void announce(int64_t bytes, int64_t freeBytes = kFreeDownloadBytes);
  /// Counts what is about to be requested. It asks if nobody announced that much.
  static void spend(int64_t bytes);

private:
  void require(Need need);

  std::stop_token stop_;
  std::function<void(Need)> ask_;
  std::atomic<int64_t> spent_ = 0;
  std::atomic<bool> isAllowed_ = false;
};

}  // namespace loupe
