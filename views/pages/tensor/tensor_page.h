#pragma once

#include "model/live/session/session.h"
#include "views/pages/tensor/value_page.h"
#include "views/parts/export/offers.h"

namespace loupe {

class TensorHeader;
class TensorShapeView;

/// The right side while a tensor is selected.
class TensorPage : public ValuePage {
  Q_OBJECT

public:
  explicit TensorPage(Session& session);

  void display(const Document& document, TensorId tensor);
  void suspend() override;
  void locate(const Location& location) override;
  Location location() const override;

private:
  class Timing;
  TensorPage(Session& session, TensorHeader* header, TensorShapeView* shape, Timing* timing);

  Session& session_;
  TensorHeader* header_;
  TensorShapeView* shape_;
  Timing* timing_;
  Location selected_;
  bool showsRawBytes_ = false;
  bool showsCodes_ = false;
  Copies copies_;
  QMetaObject::Connection examining_;
};

}  // namespace loupe
