#include "tests/support/loopback_server.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QSslKey>
#include <QSslSocket>
#include <QTcpServer>
#include <QThread>
#include <atomic>
#include <future>
#include <mutex>

#include "model/base/text/text.h"
#include "tests/support/identity.h"

namespace loupe::test {
namespace {

constexpr int kPollMilliseconds = 10;

/// QThread::create would tie this to the standard library that Qt was built with.
class Runner : public QThread {
public:
  explicit Runner(std::function<void()> task) : task_(std::move(task)) {}

private:
  void run() override { task_(); }

  std::function<void()> task_;
};

HttpRequest parseRequest(const QString& head) {
  const QStringList lines = head.split("\r\n", Qt::SkipEmptyParts);
  HttpRequest request{lines.value(0).section(' ', 0, 0).toStdString(),
                      lines.value(0).section(' ', 1, 1).toStdString()};
  for (const QString& line : lines.mid(1))
    request.headers[line.section(':', 0, 0).toLower().toStdString()] =
        line.section(':', 1).trimmed().toStdString();
  return request;
}

}  // namespace

class LoopbackServer::Listener {
public:
  Listener(Handler handler, bool isSecure)
      : identity(isSecure ? newIdentity() : QByteArray()), handler_(std::move(handler)) {
    std::future<int> known = bound_.get_future();
    accepting_ = std::make_unique<Runner>([this] {
      Door door([this](qintptr socket) {
        serving_.emplace_back(std::make_unique<Runner>([=, this] { serve(socket); }))->start();
      });
      door.listen(QHostAddress::LocalHost);
      bound_.set_value(door.serverPort());
      while (!isClosing_) door.waitForNewConnection(kPollMilliseconds);
    });
    accepting_->start();
    port = known.get();
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    isClosing_ = true;
    accepting_->wait();
    for (const auto& thread : serving_) thread->wait();
  }

  const QByteArray identity;
  int port = 0;
  std::mutex mutex;
  std::vector<HttpRequest> requests;
  std::atomic<int64_t> bytesSent = 0;

private:
  class Door : public QTcpServer {
  public:
    explicit Door(std::function<void(qintptr)> admit) : admit_(std::move(admit)) {}

  protected:
    void incomingConnection(qintptr socket) override { admit_(socket); }

  private:
    std::function<void(qintptr)> admit_;
  };

  void serve(qintptr descriptor) {
    const std::unique_ptr<QTcpSocket> socket(identity.isEmpty() ? new QTcpSocket : new QSslSocket);
    socket->setSocketDescriptor(descriptor);
    socket->setSocketOption(QAbstractSocket::LowDelayOption, 1);
    if (auto* secure = qobject_cast<QSslSocket*>(socket.get())) {
      secure->setPrivateKey(QSslKey(identity, QSsl::Ec));
      secure->setLocalCertificate(QSslCertificate(identity));
      secure->setPeerVerifyMode(QSslSocket::VerifyNone);
      secure->startServerEncryption();
      if (!secure->waitForEncrypted()) return;
    }
    for (QByteArray head; isOpen(*socket); socket->waitForReadyRead(kPollMilliseconds)) {
      head += socket->readAll();
      if (head.endsWith("\r\n\r\n") && !answer(*socket, parseRequest(std::exchange(head, {})))) return;
    }
  }

  bool isOpen(const QTcpSocket& socket) const {
    return !isClosing_ && socket.state() == QAbstractSocket::ConnectedState;
  }

  /// Returns whether the connection stays.
  bool answer(QTcpSocket& socket, const HttpRequest& request) {
    std::unique_lock lock(mutex);
    requests.push_back(request);
    HttpReply reply = handler_(request);
    lock.unlock();
    std::string text =
        fmt::format("HTTP/1.1 {} Reply\r\nContent-Length: {}\r\n", reply.status, reply.body.size());
    for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
    const std::string body =
        request.method == "HEAD" ? "" : reply.body.substr(0, reply.sent.value_or(std::string::npos));
    bytesSent += std::ssize(body);
    socket.write(QByteArray::fromStdString(text.append("\r\n").append(body)));
    while (isOpen(socket) && socket.bytesToWrite() > 0) socket.waitForBytesWritten(kPollMilliseconds);
    while (isOpen(socket) && reply.stalls) socket.waitForReadyRead(kPollMilliseconds);
    return !reply.sent;
  }

  Handler handler_;
  std::promise<int> bound_;
  std::atomic<bool> isClosing_ = false;
  std::unique_ptr<QThread> accepting_;
  std::vector<std::unique_ptr<QThread>> serving_;
};

LoopbackServer::LoopbackServer(Handler handler, bool isSecure)
    : listener_(std::make_unique<Listener>(std::move(handler), isSecure)) {}

LoopbackServer::~LoopbackServer() = default;

std::string LoopbackServer::url(std::string_view path) const {
  return fmt::format("{}://127.0.0.1:{}{}", listener_->identity.isEmpty() ? "http" : "https", listener_->port,
                     path);
}

std::string LoopbackServer::certificate() const {
  return QSslCertificate(listener_->identity).toPem().toStdString();
}

std::vector<HttpRequest> LoopbackServer::requests() const {
  const std::scoped_lock lock(listener_->mutex);
  return listener_->requests;
}

int64_t LoopbackServer::bytesSent() const {
  return listener_->bytesSent;
}

HttpReply replyWithFile(const std::string& path, const HttpRequest& request) {
  QFile file(QString::fromStdString(path));
  if (!file.open(QFile::ReadOnly)) return {404};
  const qint64 size = file.size();
  HttpReply reply{.headers = {{"ETag", fmt::format("\"{}-{}\"", size,
                                                   QFileInfo(file).lastModified().toMSecsSinceEpoch())}}};
  const auto range =
      QRegularExpression(R"(bytes=(\d+)-(\d+))").match(QString::fromStdString(request.header("range")));
  const qint64 first = range.captured(1).toLongLong();
  const qint64 end = range.hasMatch() ? std::min(range.captured(2).toLongLong() + 1, size) : size;
  if (range.hasMatch() && first >= size) return {416};
  if (range.hasMatch()) {
    reply.status = 206;
    reply.headers["Content-Range"] = fmt::format("bytes {}-{}/{}", first, end - 1, size);
  }
  file.seek(first);
  reply.body = file.read(end - first).toStdString();
  return reply;
}

}  // namespace loupe::test
