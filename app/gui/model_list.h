#pragma once

#include <QTreeWidget>

#include "app/gui/request.h"
#include "model/reading/formats/model_stores.h"

namespace loupe {

/// Models to open with one click, under headings.
class ModelList : public QTreeWidget {
  Q_OBJECT

public:
  enum Section : uint8_t { kRecent, kHub, kOllama };

  ModelList();

  /// A section with no models is hidden.
  void setModels(Section section, const std::vector<StoredModel>& models);
  /// Keeps the models whose name or path has every word. A path or an address is offered in their place.
  void setFilter(const QString& text);
  void goToFirst(bool thenOpen);

signals:
  void wanted(const loupe::Request& request);

protected:
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;

private:
  void addRow(Section section, const StoredModel& model);
  void open(const QTreeWidgetItem* row);

  QString filter_;
  QTreeWidgetItem* typedPath_ = nullptr;
  QTreeWidgetItem* noMatch_ = nullptr;
};

}  // namespace loupe
