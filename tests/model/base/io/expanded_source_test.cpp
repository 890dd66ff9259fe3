#include "model/base/io/expanded_source.h"

#include <QTest>

#include "model/reading/decode/stored_tensor.h"

namespace loupe::test {

class ExpandedSourceTest : public QObject {
  Q_OBJECT

  /// A tensor of zeros that counts how often it is expanded.
  static TensorInfo expandedTensor(int64_t bytes, int& expansions) {
    TensorInfo info{
        .dtype = DType::U8,
        .source = makeExpandedSource(makeOwnedSource(""), bytes, [bytes, &expansions](const ByteSink& sink) {
          ++expansions;
          sink(asBytes(std::string(bytes, 0)));
        })};
    info.setShape({bytes});
    return info;
  }

private slots:
  void openTensorsAreExpandedOnceAndClosedOnesGivenBack() {
    int expansions = 0;
    std::vector<TensorInfo> infos{expandedTensor(9, expansions), expandedTensor(9, expansions)};
    std::vector tensors{openTensor(infos[0]), openTensor(infos[1])};
    for (int hover = 0; hover < 6; ++hover) readExactly(*tensors[hover % 2], regionAt({hover}));
    QCOMPARE(expansions, 2);
    const std::weak_ptr last = infos[1].source->viewAll().buffer;
    tensors.clear();
    infos.clear();
    QVERIFY(last.expired());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ExpandedSourceTest)
#include "expanded_source_test.moc"
