#pragma once

#include <QComboBox>
#include <array>

namespace loupe {

class Session;

/// Asks what to read arrays as whose type NumPy lost. It shows only for documents that have some.
class LostTypeBar : public QWidget {
  Q_OBJECT

public:
  explicit LostTypeBar(Session& session);

  void display(const std::vector<int>& documents);

private:
  Session& session_;
  /// For types of one byte, and of two.
  std::array<QComboBox*, 2> boxes_{new QComboBox, new QComboBox};
};

}  // namespace loupe
