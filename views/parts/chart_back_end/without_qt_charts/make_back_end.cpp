#include "views/parts/chart_back_end/common/painter_back_end.h"

namespace loupe {

std::unique_ptr<ChartBackEnd> makeChartBackEnd() {
  return std::make_unique<PainterBackEnd>();
}

}  // namespace loupe
