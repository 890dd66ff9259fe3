#pragma once

#include <chrono>
#include <stdexcept>
#include <string>

/// What the environment says of the network, read as huggingface_hub reads it.
namespace loupe {

/// The network or a server has failed. It is no Error, so that nothing blames a model for it.
class NetworkFailure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The server gave no answer, or only that it is busy or broken.
class ServerUnavailable : public NetworkFailure {
public:
  using NetworkFailure::NetworkFailure;
};

/// Without a slash at its end.
std::string hubEndpoint();
/// Empty if there is none. Never put it in a message.
std::string hubToken();
bool isHubOffline();
/// After which a server that sends nothing is given up on.
std::chrono::milliseconds stallTime();

/// Tests make these small.
struct NetworkTuning {
  /// The unit of fetching, and of the cache.
  int64_t blockBytes = 16 << 10;
  /// Most headers of safetensors fit.
  int64_t firstBytes = 96 << 10;
  int64_t mostBytesAhead = 16 << 20;
  int64_t cacheBytes = int64_t{4} << 30;
  std::chrono::milliseconds firstRetry{1000};
};

NetworkTuning& networkTuning();

}  // namespace loupe
