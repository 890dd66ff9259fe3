#include "app/gui/hand_over.h"

#include <QCryptographicHash>
#include <QDeadlineTimer>
#include <QDir>
#include <QFileOpenEvent>
#include <QGuiApplication>
#include <QLocalSocket>
#include <QStandardPaths>
#include <QThread>

#include "model/base/io/system.h"

namespace loupe {
namespace {

/// A window that does not answer in this time is stuck, and the user gets a new one.
constexpr int kTimeoutMilliseconds = 4000;
constexpr qint64 kMostMessageBytes = 4 << 20;
/// Each argument ends in a zero byte, which none can hold, and the message in a byte that UTF-8 never has.
constexpr char kEndOfMessage = '\xFF';

QString socketPath() {
  QString folder = QStandardPaths::writableLocation(QStandardPaths::RuntimeLocation);
  // Windows has no such folder, and the lock's file should not lie among the user's own.
  if (folder == QDir::homePath()) folder = QDir::tempPath();
  const QByteArray display =
      QGuiApplication::platformName().toUtf8() + qgetenv("DISPLAY") + qgetenv("WAYLAND_DISPLAY");
  const QByteArray digest = QCryptographicHash::hash(display, QCryptographicHash::Sha256).toHex().left(8);
  return folder.isEmpty() ? folder : folder + "/tensorloupe-" + digest;
}

}  // namespace

HandOver::HandOver() : path_(socketPath()), lock_(path_ + ".lock") {
  lock_.setStaleLockTime(0);
  connect(&server_, &QLocalServer::newConnection, this, &HandOver::accept);
  qApp->installEventFilter(this);
}

bool HandOver::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::FileOpen) return false;
  emit received({static_cast<QFileOpenEvent*>(event)->url().toString(QUrl::FullyEncoded)});
  return true;
}

bool HandOver::send(const QStringList& arguments) {
  QByteArray message;
  for (const QString& argument : arguments) message += argument.toUtf8() + '\0';
  for (const QDeadlineTimer deadline(kTimeoutMilliseconds); !deadline.hasExpired() && !listenIfFirst();
       QThread::msleep(20)) {
    // The other window may be yet to listen, or about to close.
    QLocalSocket socket;
    socket.connectToServer(path_);
    if (!socket.waitForConnected(static_cast<int>(deadline.remainingTime()))) continue;
    letOthersComeToFront();
    socket.write(message + kEndOfMessage);
    if (socket.waitForReadyRead(static_cast<int>(deadline.remainingTime()))) return true;
  }
  return false;
}

bool HandOver::listenIfFirst() {
  if (path_.isEmpty()) return true;
  if (!lock_.tryLock()) return lock_.error() != QLockFile::LockFailedError;
  QLocalServer::removeServer(path_);
  server_.setSocketOptions(QLocalServer::UserAccessOption);
  if (!server_.listen(path_)) lock_.unlock();
  return true;
}

void HandOver::accept() {
  while (QLocalSocket* socket = server_.nextPendingConnection()) {
    socket->setReadBufferSize(kMostMessageBytes);
    connect(socket, &QLocalSocket::disconnected, socket, &QObject::deleteLater);
    connect(socket, &QLocalSocket::readyRead, this, [this, socket] {
      if (!socket->peek(socket->bytesAvailable()).endsWith(kEndOfMessage)) return;
      QStringList arguments = QString::fromUtf8(socket->readAll()).split(QChar::Null);
      arguments.removeLast();
      socket->write("\n");
      // If the sender has given up, it has a window of its own by now.
      if (socket->flush()) emit received(arguments);
    });
  }
}

}  // namespace loupe
