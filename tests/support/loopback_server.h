#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace loupe::test {

struct HttpRequest {
  std::string method;
  /// With its query, and still percent-encoded.
  std::string target;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;

  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

struct HttpReply {
  int status = 200;
  std::map<std::string, std::string> headers;
  std::string body;
  /// Only so much of the body is sent. Then the server hangs up, or with `stalls` keeps silent.
  std::optional<size_t> sent;
  bool stalls = false;
};

/// An HTTP server on 127.0.0.1, with a thread for each connection.
class LoopbackServer {
public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  /// A secure one makes a certificate that nobody trusts.
  explicit LoopbackServer(Handler handler, bool isSecure = false);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  std::string url(std::string_view path = "") const;
  /// In PEM.
  std::string certificate() const;
  std::vector<HttpRequest> requests() const;
  /// Of the bodies.
  int64_t bytesSent() const;

private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

/// What a sound server answers for a file on this machine.
HttpReply replyWithFile(const std::string& path, const HttpRequest& request);

}  // namespace loupe::test
