#pragma once

#include <QObject>
#include <QVariant>
#include <functional>

class QAction;
class QCheckBox;
class QComboBox;
class QSpinBox;

namespace loupe {

/// A choice that outlasts the window. It is a child of its control, where the window finds it.
///
/// Keys and values are stored for good: to change the meaning of one, migrate it in Preferences.
class Setting : public QObject {
  Q_OBJECT

public:
  /// `restore` must put up with any value, since people edit the file.
  Setting(QObject* owner, QString key, std::function<void(const QVariant&)> restore)
      : QObject(owner), key_(std::move(key)), restore_(std::move(restore)) {}

  const QString& key() const { return key_; }
  void restore(const QVariant& value) const { restore_(value); }

signals:
  void changed(const QVariant& value);

private:
  QString key_;
  std::function<void(const QVariant&)> restore_;
};

void remember(QAction* action, const QString& key);
void remember(QCheckBox* box, const QString& key);
/// By its text. Items from `firstUnsaved` on are not kept.
void remember(QComboBox* box, const QString& key, int firstUnsaved = INT_MAX);
void remember(QSpinBox* box, const QString& key);

}  // namespace loupe
