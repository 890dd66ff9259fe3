#pragma once

#include <QColor>
#include <QString>
#include <string_view>
#include <vector>

class QLabel;
class QPalette;

namespace loupe {

/// Rich text that can only be built from escaped text, so that nothing from a file can become markup.
class Html {
public:
  using Row = std::vector<Html>;

  Html() = default;
  Html(std::string_view printableText);
  Html(const std::string& printableText) : Html(std::string_view(printableText)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  /// `resource` is a name that the program gave to a picture.
  static Html image(const QString& resource, int size);
  /// The first `textColumns` are aligned left, and the others right. There may be no headings. A last
  /// column of text wraps.
  static Html table(const Row& headings, size_t textColumns, const std::vector<Row>& rows,
                    const QPalette& palette);

  Html bold() const;
  Html coloured(const QColor& colour) const;
  Html linkTo(const QString& target) const;
  Html paragraph(int spaceAbove, int indent = 0) const;

  Html& operator+=(const Html& other);
  friend Html operator+(Html a, const Html& b) { return a += b; }
  const QString& markup() const { return markup_; }

private:
  static Html fromMarkup(QString markup);

  QString markup_;
};

/// A label for Html::markup. It wraps, and its text can be selected.
QLabel* richLabel();

}  // namespace loupe
