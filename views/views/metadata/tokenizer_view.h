#pragma once

#include <QCheckBox>
#include <memory>

#include <QPushButton>
#include "views/parts/pages/view.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class JobQueue;
class SearchTable;
struct Examination;

/// The vocabulary as one table.
class TokenizerView : public FileView {
  Q_OBJECT

public:
  explicit TokenizerView(JobQueue& jobs);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void suspend() override;
  void goTo(int64_t token);

private:
  void list();
  void showRowOf(int token);

  SearchTable* table_;
  QCheckBox* specialOnly_ = new QCheckBox(tr("Special only"));
  QPushButton* setType_ = new QPushButton(tr("Set Type…"));
  TextLine* roles_ = new TextLine;
  TextLine* origin_ = new TextLine;
  std::shared_ptr<const Examination> model_;
};

}  // namespace loupe
