#pragma once

#include <memory>

#include "views/pages/view.h"

class QCheckBox;

namespace loupe {

class JobQueue;
class SearchTable;
class TextLine;
struct Examination;

/// The vocabulary as one table.
class TokenizerView : public FileView {
  Q_OBJECT

public:
  explicit TokenizerView(JobQueue& jobs, QWidget* parent = nullptr);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void suspend() override;

private:
  void list();

  SearchTable* table_;
  QCheckBox* specialOnly_;
  TextLine* origin_;
  std::shared_ptr<const Examination> model_;
};

}  // namespace loupe
