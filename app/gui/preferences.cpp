#include "app/gui/preferences.h"

#include <QSettings>

#include "model/base/io/user_folders.h"
#include "views/parts/widgets/setting.h"

namespace loupe {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kMostRecent = 12;
constexpr const char* kRecentKey = "files/recent";
constexpr const char* kExportFolderKey = "files/exportFolder";

QStringList recentAfter(QStringList opened, const QVariant& before) {
  opened << before.toStringList();
  opened.removeAll("");
  opened.removeDuplicates();
  return opened.mid(0, kMostRecent);
}

}  // namespace

Preferences::Preferences(Use use) : use_(use), stored_(write({})) {
  flushing_.setSingleShot(true);
  flushing_.setInterval(300);
  connect(&flushing_, &QTimer::timeout, this, &Preferences::refresh);
}

Preferences::~Preferences() {
  // An earlier write must not end after this one.
  jobs_.reset();
  write(unwritten_);
}

void Preferences::keep(const QObject& root) {
  if (use_ != Use::Full) return;
  for (const Setting* setting : root.findChildren<Setting*>()) {
    const QString key = setting->key();
    if (value(key).isValid()) setting->restore(value(key));
    connect(setting, &Setting::changed, this, [this, key](const QVariant& value) { store(key, value); });
  }
}

QStringList Preferences::recentPaths() const {
  return recentAfter(unwritten_.opened, value(kRecentKey));
}

void Preferences::addRecent(const QString& path) {
  if (use_ != Use::Full) return;
  unwritten_.opened.prepend(path);
  flushing_.start();
  emit recentChanged();
}

void Preferences::clearRecent() {
  unwritten_.opened.clear();
  store(kRecentKey, QStringList());
  emit recentChanged();
}

QString Preferences::exportFolder() const {
  return value(kExportFolderKey).toString();
}

void Preferences::setExportFolder(const QString& folder) {
  store(kExportFolderKey, folder);
}

void Preferences::store(const QString& key, const QVariant& value) {
  if (use_ != Use::Full) return;
  unwritten_.values[key] = value;
  flushing_.start();
}

void Preferences::refresh() {
  if (writing_.isBusy()) return flushing_.start();
  writing_.start([changes = unwritten_](const Work& /*work*/) { return write(changes); },
                 [this, written = unwritten_](QVariantMap stored) {
                   const QStringList recent = recentPaths();
                   stored_ = std::move(stored);
                   unwritten_.values.removeIf([&](QVariantMap::iterator each) {
                     return written.values.value(each.key()) == each.value();
                   });
                   if (unwritten_.opened == written.opened) unwritten_.opened.clear();
                   if (recentPaths() != recent) emit recentChanged();
                 });
}

QVariantMap Preferences::write(const Changes& changes) {
  QSettings file(QString::fromStdString((userSettingsFolder() / "tensorloupe/tensorloupe.conf").string()),
                 QSettings::IniFormat);
  if ((!changes.values.isEmpty() || !changes.opened.isEmpty()) && !file.contains("version"))
    file.setValue("version", kFormatVersion);
  for (const auto& [key, value] : changes.values.asKeyValueRange())
    if (value == QVariant(QStringList()))
      file.remove(key);
    else
      file.setValue(key, value);
  if (!changes.opened.isEmpty())
    file.setValue(kRecentKey, recentAfter(changes.opened, file.value(kRecentKey)));
  file.sync();
  QVariantMap all;
  for (const QString& key : file.allKeys()) all[key] = file.value(key);
  return all;
}

}  // namespace loupe
