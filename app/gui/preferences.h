#pragma once

#include <QSettings>
#include <QTimer>

namespace loupe {

/// What the window remembers between runs: each Setting, and the recent files.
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

  /// The newest first.
  QStringList recentPaths() const;
  void addRecent(const QString& path);
  void clearRecent();

  /// Where the last export went.
  QString exportFolder() const;
  void setExportFolder(const QString& folder);

signals:
  void recentChanged();

private:
  void store(const QString& key, const QVariant& value);
  void flush();

  Use use_;
  mutable QSettings file_;
  /// A drag would otherwise rewrite the file for each pixel.
  QVariantMap unwritten_;
  QTimer flushing_;
};

}  // namespace loupe
