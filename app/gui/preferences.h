#pragma once

#include <QTimer>
#include <QVariantMap>

#include "model/live/session/job_queue.h"

namespace loupe {

/// What the window remembers between runs: each Setting, and the recent files. The file is read once before
/// the window shows, and written once after it has gone; between those, only workers touch it.
class Preferences : public QObject {
  Q_OBJECT

public:
  enum class Use : uint8_t {
    Full,
    /// For a picture that must not depend on how the window was last left. Nothing is stored.
    RecentFilesOnly
  };

  explicit Preferences(Use use);
  ~Preferences() override;

  /// Restores each Setting below `root`, and stores its changes.
  void keep(const QObject& root);

  /// Reads what other windows have stored meanwhile.
  void refresh();

  /// The newest first, as `pathArgument` gives them.
  QStringList recentPaths() const;
  void addRecent(const QString& path);
  void clearRecent();

  /// Where the last export went.
  QString exportFolder() const;
  void setExportFolder(const QString& folder);

signals:
  void recentChanged();

private:
  struct Changes {
    QVariantMap values;
    QStringList opened;  ///< the newest first
  };

  /// Returns all that the file then holds.
  static QVariantMap write(const Changes& changes);
  QVariant value(const QString& key) const { return unwritten_.values.value(key, stored_.value(key)); }
  void store(const QString& key, const QVariant& value);

  Use use_;
  QVariantMap stored_;
  Changes unwritten_;
  /// A drag would otherwise rewrite the file for each pixel.
  QTimer flushing_;
  std::unique_ptr<JobQueue> jobs_ = std::make_unique<JobQueue>();
  JobSlot writing_{*jobs_};
};

}  // namespace loupe
