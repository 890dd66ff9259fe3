#pragma once

#include <cstdint>

class QPainter;
class QPalette;
class QRectF;

namespace loupe {

enum class QuestionPicture : uint8_t {
  Structure,
  Conversion,
  Prompt,
  Relatives,
  Adapter,
  Diffusion,
  Fault,
  Port,
  Training
};

/// A sketch of the answer to a question of the start page, as large as fits in `room`.
void paintQuestionPicture(QPainter& painter, QuestionPicture picture, const QRectF& room,
                          const QPalette& palette);

}  // namespace loupe
