#include <QTest>
#include <cmath>

#include "model/base/text/text.h"
#include "model/meaning/families/transform.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class TransformTest : public QObject {
  Q_OBJECT

  Random random_;

  static Transform parsed(std::string_view text) {
    const auto lookUp = [](std::string_view name) {
      return name == "heads" ? std::optional(Quantity{.number = 2, .isStated = true}) : std::nullopt;
    };
    const auto transform = Transform::parse(text, lookUp);
    if (!transform) throw Error("unknown size");
    return *transform;
  }

  /// Reads all of the result, and then boxes of it in steps and backwards.
  void check(const Array& source, std::string_view transforms, const Array& wanted) {
    TensorPtr tensor = tensorInMemory(DType::F32, source.shape, bytesOf(source.values));
    for (const std::string_view text : split(transforms, ' ')) tensor = parsed(text).apply(tensor);
    QCOMPARE(tensor->shape(), wanted.shape);
    for (int trial = 0; trial < 40; ++trial) {
      Region region = wholeRegion(wanted.shape);
      for (Range& range : trial == 0 ? std::span<Range>() : std::span(region)) {
        const int64_t start = random_.between(0, range.count - 1);
        const int64_t step = random_.between(1, 3) * (random_.between(0, 3) == 0 ? -1 : 1);
        range = {start, random_.between(1, (step > 0 ? range.count - 1 - start : start) / std::abs(step) + 1),
                 step};
      }
      std::vector<float> values(valueCount(region));
      tensor->reader({})->read(region, values);
      for (int64_t i = 0; i < std::ssize(values); ++i)
        QVERIFY2(values[i] == wanted.at(indexAt(region, i)), std::string(transforms).c_str());
    }
  }

private slots:
  void rowsAreReordered() {
    const Array a = Array::random(random_, {12, 5});
    const auto inOrder = [&](const Index& order) {
      return a.rows(std::ssize(order), [&](int64_t row) { return order[row]; });
    };
    check(a, "permute(heads)", inOrder({0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}));
    check(a, "unpermute(2)", inOrder({0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11}));
    check(a, "unpermute(2,4)", inOrder({0, 2, 1, 3, 4, 5, 6, 8, 7, 9, 10, 11}));
    check(a, "regroup(2)", inOrder({0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11}));
    check(a, "regroup(2) ungroup(2)", a);
    check(a, "reorder(0,2,3,1)", inOrder({0, 1, 2, 3, 4, 5, 6, 9, 7, 10, 8, 11}));
    check(a.transposed(), "reorder(-1,2,3,2)", inOrder({0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11}).transposed());
    check(a, "trim(3,2)", inOrder({2, 3, 4}));
    check(a, "trim(99)", a);
    check(a, "pad(14)", a.over({{2, 5}, std::vector<float>(10)}));
  }

  void piecesAreTakenAlongAnyAxis() {
    const Array a = Array::random(random_, {4, 6, 12});
    const auto taking = [&](const Shape& shape, size_t axis, const Index& positions) {
      return Array::of(shape, [&](Index index) {
        index[axis] = positions[index[axis]];
        return a.at(index);
      });
    };
    check(a, "half(1)", taking({4, 3, 12}, 1, {3, 4, 5}));
    check(a, "part(0,1,2)", taking({2, 6, 12}, 0, {2, 3}));
    check(a, "part(-1,2,4)", taking({4, 6, 3}, 2, {6, 7, 8}));
    check(a, "every(-1,1,3)", taking({4, 6, 4}, 2, {1, 4, 7, 10}));
    check(a, "pick(2,heads,1,2*heads-2)", taking({4, 6, 4}, 2, {1, 2, 7, 8}));
    check(a, "slice(1,2,3)", taking({4, 3, 12}, 1, {2, 3, 4}));
    check(a, "slice(2,6,2,-6,2,3)", taking({4, 6, 4}, 2, {6, 9, 0, 3}));
    check(a, "expert(3) into(1,10,2)",
          Array::of({6, 2}, [&](const Index& i) { return a.at({3, i[0], 10 + i[1]}); }));
  }

  void shapesChange() {
    const Array a = Array::random(random_, {4, 6, 5});
    check(a, "transpose", a.transposed());
    check(a, "reshape(3,8,-1)", {{3, 8, 5}, a.values});
    check(a, "reshape(15,8)", {{15, 8}, a.values});
    check(a, "reshape(-1)", {{120}, a.values});
    check(a, "transpose reshape(2,10,6) transpose", Array{{2, 10, 6}, a.transposed().values}.transposed());
  }

  void valuesAreCalculatedInFloats() {
    const Array a = Array::random(random_, {3, 7});
    check(a, "add(-1/heads)", a.mapped([](float value) { return value - 0.5F; }));
    check(a, "Scale(1e-1)", a.mapped([](float value) { return value * 0.1F; }));
    check(a, "negexp", a.mapped([](double value) { return static_cast<float>(-std::exp(value)); }));
  }

  void whatDoesNotFitIsRefused() {
    for (const char* text :
         {"permute(4)", "permute(2,8)", "regroup(3)", "reorder(0,2,4,2)", "reshape(7,-1)", "reshape(-1,-1)",
          "trim(1,12)", "half(2)", "part(2,0,1)", "every(0,0,5)", "pick(0,2,4,3)", "slice(0,11,2)",
          "slice(0,0,2,0)", "slice(0,0,999999999,999999999,999999999)", "expert(12)"})
      QVERIFY2(!parsed(text).shapeAfter({12, 5}), text);
    QVERIFY(errorOf([] { parsed("slice(0,1)"); }).contains("slice needs 3 whole numbers"));
    QVERIFY(errorOf([] { parsed("permute(1.5)"); }).contains("permute needs a whole number"));
    QVERIFY(errorOf([] { parsed("add(1+)"); }).startsWith("'1+' is no number, name or formula"));
    QCOMPARE(errorOf([] { parsed("permute(others)"); }), "unknown size");
    QCOMPARE(parsed("permute(others|(1+heads)*2)").text(), "permute(6)");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::TransformTest)
#include "transform_test.moc"
