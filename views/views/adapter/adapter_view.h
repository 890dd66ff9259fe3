#pragma once

#include "model/live/session/job_queue.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/text_line.h"

class QPushButton;

namespace loupe {

class BlockMap;
class Legend;
class SearchTable;
class Session;
class UpdateMap;

/// A LoRA's targets: the size of each update, how it fits a base, and what became of it in a merged model.
class AdapterView : public FileView {
  Q_OBJECT

public:
  explicit AdapterView(Session& session);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void suspend() override;

private:
  using Choose = std::function<void(const std::string& path)>;

  /// A button whose menu offers the other open models, a file and a folder.
  QPushButton* makeChooser(const QString& title, const Choose& choose);
  void lookForTheBase();
  void list();
  void drawMap(const Adapter& adapter, std::vector<bool> faults);
  void offerNamedBase();
  void describeFit();
  void describeMerge();

  Session& session_;
  TextLine* verdict_ = new TextLine;
  TextLine* remark_ = new TextLine;
  TextLine* mergeVerdict_ = new TextLine;
  TextLine* mergeRemark_ = new TextLine;
  /// One of the two is shown.
  UpdateMap* layerMap_;
  BlockMap* blockMap_;
  TextLine* strongest_ = new TextLine;
  Legend* legend_;
  QPushButton* useNamedBase_;
  SearchTable* table_;
  /// The target in each row of the table: those with a fault come first.
  std::vector<int> order_;
  JobSlot searching_;
  LiveHealth* health_ = nullptr;
  QMetaObject::Connection following_;
};

}  // namespace loupe
