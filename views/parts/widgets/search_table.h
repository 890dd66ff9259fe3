#pragma once

#include <QLineEdit>
#include <QWidget>

#include "model/live/items/table_model.h"
#include "model/live/session/job_queue.h"
#include "views/parts/widgets/text_line.h"

class QHBoxLayout;

namespace loupe {

class ListTable;

/// A list of any length under a search box. Searching and sorting run on a worker. Unsorted, exact matches
/// come first.
class SearchTable : public QWidget {
  Q_OBJECT

public:
  struct Items {
    int64_t count = 0;
    std::string noun;
    TableModel::CellAt cellAt;
    /// What the search looks in. Workers call it and `admits`, so both must own what they use.
    std::function<std::vector<std::string>(int item)> textsAt;
    /// Without it, every item is listed.
    std::function<bool(int item)> admits;
    /// If so, a query is taken as it stands, and a number also finds its item. If not, it is a list of words.
    bool areNumbered = true;
  };

  SearchTable(JobQueue& jobs, const QString& title, const QStringList& headings, const QString& hint);

  /// The query stays.
  void setItems(Items items);
  void clearQuery();
  /// Clears the query, and makes this item current.
  void goTo(int item);
  std::optional<int> currentItem() const;
  /// Between the search box and the count.
  void addControl(QWidget* control);
  ListTable& table() const { return *table_; }

signals:
  void itemActivated(int item);
  void currentItemChanged();

private:
  void search();
  void selectWanted();
  /// With no numbers, all items.
  void list(std::optional<std::vector<int>> numbers);

  QHBoxLayout* controls_ = nullptr;
  QLineEdit* query_ = new QLineEdit;
  TextLine* count_ = new TextLine;
  ListTable* table_;
  Items items_;
  /// Null while all items are listed.
  std::shared_ptr<const std::vector<int>> numbers_;
  /// Until its row is listed.
  std::optional<int> wanted_;
  JobSlot searching_;
};

}  // namespace loupe
