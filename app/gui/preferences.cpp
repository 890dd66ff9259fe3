#include "app/gui/preferences.h"

#include <QStandardPaths>

#include "views/widgets/setting.h"

namespace loupe {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kMostRecent = 12;
constexpr const char* kRecentKey = "files/recent";
constexpr const char* kExportFolderKey = "files/exportFolder";

}  // namespace

Preferences::Preferences(Use use)
    : use_(use),
      file_(QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) +
                "/tensorloupe/tensorloupe.conf",
            QSettings::IniFormat) {
  flushing_.setSingleShot(true);
  flushing_.setInterval(300);
  connect(&flushing_, &QTimer::timeout, this, &Preferences::flush);
}

Preferences::~Preferences() {
  flush();
}

void Preferences::keep(const QObject& root) {
  if (use_ != Use::Full) return;
  for (const Setting* setting : root.findChildren<Setting*>()) {
    const QString key = setting->key();
    if (const QVariant value = unwritten_.value(key, file_.value(key)); value.isValid())
      setting->restore(value);
    connect(setting, &Setting::changed, this, [this, key](const QVariant& value) { store(key, value); });
  }
}

QStringList Preferences::recentPaths() const {
  // Another window may have added some.
  file_.sync();
  QStringList paths = unwritten_.value(kRecentKey, file_.value(kRecentKey)).toStringList();
  paths.removeAll("");
  return paths.mid(0, kMostRecent);
}

void Preferences::addRecent(const QString& path) {
  QStringList paths = recentPaths();
  paths.removeAll(path);
  store(kRecentKey, QStringList{path} + paths.mid(0, kMostRecent - 1));
  emit recentChanged();
}

void Preferences::clearRecent() {
  store(kRecentKey, QStringList());
  emit recentChanged();
}

QString Preferences::exportFolder() const {
  return unwritten_.value(kExportFolderKey, file_.value(kExportFolderKey)).toString();
}

void Preferences::setExportFolder(const QString& folder) {
  store(kExportFolderKey, folder);
}

void Preferences::store(const QString& key, const QVariant& value) {
  if (use_ != Use::Full) return;
  unwritten_[key] = value;
  flushing_.start();
}

void Preferences::flush() {
  if (unwritten_.isEmpty()) return;
  if (!file_.contains("version")) file_.setValue("version", kFormatVersion);
  for (const auto& [key, value] : unwritten_.asKeyValueRange()) {
    value == QVariant(QStringList()) ? file_.remove(key) : file_.setValue(key, value);
  }
  unwritten_.clear();
  file_.sync();
}

}  // namespace loupe
