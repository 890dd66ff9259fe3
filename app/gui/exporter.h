#pragma once

#include <QObject>
#include <list>

#include "model/live/session/job_queue.h"
#include "views/parts/export/offers.h"

namespace loupe {

class Preferences;
class Session;

/// Asks where an export should go, and writes it there on a worker.
class Exporter : public QObject {
  Q_OBJECT

public:
  Exporter(Session& session, Preferences& preferences, QWidget& window);

  void start(const ExportOffer& offer);
  bool isWriting() const;

signals:
  void ended(const QString& notice);

private:
  void write(const QString& path, const ExportFormat& format, bool mayReplace);
  void complain(const QString& cause);

  Session& session_;
  Preferences& preferences_;
  QWidget& window_;
  std::list<JobSlot> writing_;
};

}  // namespace loupe
