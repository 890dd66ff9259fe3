#pragma once

#include <QLocalServer>
#include <QLockFile>

namespace loupe {

/// Lets later launches give their arguments to the first window of one user on one display. The socket is in
/// the user's runtime folder, which nobody else can enter. On macOS, the system sends events instead.
class HandOver : public QObject {
  Q_OBJECT

public:
  HandOver();

  /// True if a running window took them. If none is running, this one listens from now on.
  bool send(const QStringList& arguments);
  /// False if another window does.
  bool listenIfFirst();

signals:
  void received(const QStringList& arguments);

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void accept();

  /// Empty if there is no private folder.
  QString path_;
  /// Decides between two launches at the same moment, and tells a dead window's socket from a live one.
  QLockFile lock_;
  QLocalServer server_;
};

}  // namespace loupe
