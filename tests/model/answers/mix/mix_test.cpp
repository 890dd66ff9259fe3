#include "model/answers/mix/mix.h"

#include <QTest>
#include <cmath>

#include "tests/support/relatives.h"

namespace loupe::test {

class MixTest : public QObject {
  Q_OBJECT

  Random random_;
  const Llama base_ = Llama::random(random_);
  const Llama tuned_ = base_.trained(random_, 0.2);
  const std::vector<std::string> parents_{tuned_.writeFolder(), base_.writeFolder()};

  static Mix mixOf(const std::string& target, const std::vector<std::string>& parents,
                   const Work& work = {}) {
    std::vector<ModelPtr> models(parents.size());
    std::ranges::transform(parents, models.begin(), [](const std::string& path) { return openModel(path); });
    return findMix(openModel(target), models, work);
  }

  static bool areNear(const std::vector<double>& found, const std::vector<double>& wanted, double tolerance) {
    return std::ranges::equal(found, wanted, [&](double a, double b) { return std::abs(a - b) < tolerance; });
  }

  static const TensorMix& tensorOf(const Mix& mix, std::string_view name) {
    const auto nameOf = [](const TensorMix& tensor) { return std::string_view(tensor.side.tensor->name); };
    return mix.tensors.at(std::ranges::find(mix.tensors, name, nameOf) - mix.tensors.begin());
  }

private slots:
  void aMixHasItsSharesInEveryFormat() {
    const Llama mixed = tuned_.mixedWith(base_, 0.6F);
    forEachVectorTarget([&](const char* target) {
      for (const std::string& path : {mixed.writeFolder(), mixed.roundedToBrainFloats().writeFolder(),
                                      mixed.writeGguf(DType::F32), mixed.writeGguf(DType::Q4_0)}) {
        const Mix mix = mixOf(path, parents_);
        QVERIFY2(mix.isExplained() && mix.isUniform() && !mix.areParentsTooAlike, target);
        QVERIFY2(areNear(mix.shares, {0.6, 0.4}, 0.01), target);
      }
    });
  }

  void aParentMayBeAGguf() {
    const Mix mix = mixOf(tuned_.mixedWith(base_, 0.25F).writeFolder(),
                          {tuned_.writeGguf(DType::Q8_0), base_.writeFolder()});
    QVERIFY(mix.isExplained());
    QVERIFY(areNear(mix.shares, {0.25, 0.75}, 0.01));
  }

  void taskArithmeticHasSharesOutsideZeroToOne() {
    const Llama other = base_.trained(random_, 0.1);
    const Llama summed = tuned_.mixedWith(other, 0.5F).mixedWith(base_, 2);
    const Mix mix = mixOf(summed.writeFolder(), {parents_[0], other.writeFolder(), parents_[1]});
    QVERIFY(mix.isExplained());
    QVERIFY(areNear(mix.shares, {1, 1, -1}, 1e-5));
  }

  void eachTensorHasItsOwnShares() {
    const Llama mixed = tuned_.mixedWith(base_, 0, "layers.0").mixedWith(base_, 0.3F, "layers.1.mlp");
    const Mix mix = mixOf(mixed.writeFolder(), parents_);
    QVERIFY(mix.isExplained() && !mix.isUniform());
    QVERIFY(areNear(tensorOf(mix, "model.layers.0.mlp.up_proj.weight").fit.shares, {0, 1}, 1e-5));
    QVERIFY(areNear(tensorOf(mix, "model.layers.1.mlp.up_proj.weight").fit.shares, {0.3, 0.7}, 1e-5));
    QVERIFY(areNear(tensorOf(mix, "model.layers.2.mlp.up_proj.weight").fit.shares, {1, 0}, 1e-5));
  }

  void aFurtherChangeIsLeftOver() {
    const Llama mixed = tuned_.mixedWith(base_, 0.5F);
    const Mix mix = mixOf(mixed.trained(random_, 0.001).writeFolder(), parents_);
    QVERIFY(!mix.isExplained());
    QVERIFY(std::abs(mix.leftover - 0.001) < 1e-5);
    QCOMPARE(mixOf(mixed.trained(random_, 0.03, "4.mlp.up").writeGguf(DType::Q8_0), parents_)
                 .countOf(TensorMix::Kind::Unexplained),
             1);
    const auto zeros = [](const Array& weight) {
      return weight.mapped([](float /*value*/) { return 0.0F; });
    };
    QVERIFY(!mixOf(mixed.with("4.mlp.up", zeros).writeFolder(), parents_).isExplained());
  }

  void parentsThatAreTooAlikeHaveNoKnownShares() {
    const Mix same = mixOf(parents_[1], {parents_[1], base_.writeFolder()});
    QVERIFY(same.areParentsTooAlike);
    QVERIFY(areNear(same.shares, {0.5, 0.5}, 1e-9));

    // Rounding takes such a mix back to the nearer parent, which would pass for a share of 1.
    const Llama first = base_.roundedToBrainFloats();
    const Llama second = first.trained(random_, 0.002).roundedToBrainFloats();
    QVERIFY(mixOf(first.mixedWith(second, 0.7F).roundedToBrainFloats().writeFolder(),
                  {first.writeFolder(), second.writeFolder()})
                .areParentsTooAlike);
    // Two parents that are alike spoil the shares of three.
    QVERIFY(mixOf(parents_[0], {parents_[0], parents_[1], base_.writeFolder()}).areParentsTooAlike);
  }

  void whatCannotBeFittedIsNotChecked() {
    Llama mixed = tuned_.mixedWith(base_, 0.5F);
    mixed.weights["score.weight"] = Array::random(random_, {2, Llama::kHidden});
    mixed.weights["model.norm.weight"].values[0] = NAN;
    const Mix mix = mixOf(mixed.withTokensAdded(random_, 4).writeFolder(), parents_);
    QCOMPARE(mix.countOf(TensorMix::Kind::NotChecked), 3);
    QVERIFY(!mix.isExplained());
    QVERIFY(areNear(mix.shares, {0.5, 0.5}, 1e-5));
  }

  void threadsChangeNoDigit() {
    const std::string target = tuned_.mixedWith(base_, 0.6F).writeGguf(DType::Q8_0);
    QVERIFY(mixOf(target, parents_, {.threads = 1}).shares == mixOf(target, parents_, {.threads = 5}).shares);
  }

  void positionsDoNotShrinkWhatIsLeftOver() {
    const Llama target = tuned_.mixedWith(base_, 0.5F).trained(random_, 0.01);
    const Mix mix = mixOf(target.withPositionIds().writeFolder(),
                          {tuned_.withPositionIds().writeFolder(), base_.withPositionIds().writeFolder()});
    QVERIFY(std::abs(mix.leftover - 0.01) < 1e-4);
  }

  void aParentThatIsAMixOfTheOthersLeavesTheSharesOpen() {
    for (const double distance : {0.01, 0.05, 0.2}) {
      const Llama other = base_.trained(random_, distance);
      const Mix mix = mixOf(other.mixedWith(base_, 0.7F).writeFolder(),
                            {other.writeFolder(), parents_[1], other.mixedWith(base_, 0.5F).writeFolder()});
      QVERIFY(mix.isExplained() && mix.areParentsTooAlike);
    }
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::MixTest)
#include "mix_test.moc"
