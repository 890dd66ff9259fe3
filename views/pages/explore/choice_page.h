#pragma once

#include <QWidget>

#include "model/reading/formats/model_stores.h"

namespace loupe {

class ListTable;
class TextLine;
struct Document;

/// Lists the models at an address, with their sizes.
class ChoicePage : public QWidget {
  Q_OBJECT

public:
  ChoicePage();

  void display(const Document& document);

signals:
  void chosen(const std::string& address);

private:
  void showRows();

  TextLine* title_;
  TextLine* summary_;
  ListTable* table_;
  std::vector<StoredModel> listed_;
  std::vector<StoredModel> sorted_;
};

}  // namespace loupe
