#pragma once

#include "model/answers/compare/results/relation.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {

/// The tokens that were added, and those whose rows moved most.
class MovedTokensTable : public ListTable {
  Q_OBJECT

public:
  MovedTokensTable();

  /// It hides itself if there are none.
  void display(std::vector<MovedToken> tokens);

signals:
  void tokenActivated(int64_t id);

private:
  void arrange();

  std::vector<MovedToken> tokens_;
  std::vector<int> rows_;
};

}  // namespace loupe
