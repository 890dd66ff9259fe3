#pragma once

#include "views/common/file_view.h"

class QMenu;

namespace loupe {

class SearchTable;
class Session;
class TextLine;

/// A LoRA's targets, and how each fits the base that the user chooses.
class AdapterView : public FileView {
  Q_OBJECT

public:
  explicit AdapterView(Session& session, QWidget* parent = nullptr);

  void display(LiveHealth& health, const std::vector<int>& tensors) override;
  void suspend() override;

private:
  void offerBases();
  void fitTo(const QString& path);
  void list();
  void describeFit();

  Session& session_;
  TextLine* verdict_;
  TextLine* remark_;
  QMenu* bases_;
  SearchTable* table_;
  LiveHealth* health_ = nullptr;
  QMetaObject::Connection following_;
};

}  // namespace loupe
