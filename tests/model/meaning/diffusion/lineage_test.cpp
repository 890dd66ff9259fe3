// Against the names and shapes of diffusers' own classes, at their published sizes.
#include <QTest>
#include <algorithm>

#include "model/answers/health/adapter_fit.h"
#include "model/base/text/text.h"
#include "tests/support/diffusion.h"
#include "tests/support/models.h"

namespace loupe::test {

class LineageTest : public QObject {
  Q_OBJECT

  Folder folder_;
  int written_ = 0;

  ModelPtr modelOf(const Shapes& shapes, std::string_view metadata = "{}") {
    return openModel(writeSparse(folder_, fmt::format("{}.safetensors", ++written_), shapes, metadata));
  }
  static QString titleIn(const ModelPtr& model) {
    return QString(examine(model).identity.c_str()).section(':', 0, 0);
  }
  static std::string familyIn(const ModelPtr& model) {
    return examine(model).lineage.value_or(Lineage()).family().value_or("none");
  }
  static Shapes together(Shapes a, const Shapes& b) {
    a.insert(b.begin(), b.end());
    return a;
  }
  static Shapes kohyaForSd1() {
    return together(loraFor(publishedShapes("SD 1.5", "diffusers"), "lora_unet_", "attentions"),
                    loraFor(publishedShapes("CLIP", "diffusers"), "lora_te_text_model_", "layers"));
  }

  static std::map<std::string, std::string> denoisers() {
    return {{"SD 1.5", "sd1"},
            {"SD 1.5 (inpainting)", "sd1"},
            {"SD 2", "sd2"},
            {"SDXL", "sdxl"},
            {"SDXL refiner", "sdxl"},
            {"SD3 Medium", "sd3"},
            {"SD3 Medium (3.5)", "sd3"},
            {"SD3 Large (3.5)", "sd3"},
            {"Flux.1 (dev-like)", "flux1"},
            {"Flux.1 (schnell-like)", "flux1"},
            {"Flux.2 dev", "flux2"},
            {"Flux.2 klein 4B", "flux2"},
            {"Wan 1.3B", "wan"},
            {"Wan 14B (image-to-video)", "wan"},
            {"Qwen-Image", "qwen-image"},
            {"Z-Image", "z-image"}};
  }

private slots:
  void eachFamilyIsKnownInEitherLayout() {
    for (const auto& [title, family] : denoisers()) {
      for (const auto& [layout, prefix] :
           {std::pair("diffusers", ""), {"original", ""}, {"original", "model.diffusion_model."}}) {
        const Examination examined = examine(modelOf(withPrefix(prefix, publishedShapes(title, layout))));
        QVERIFY2(examined.identity.starts_with("Diffusion model: " + title + ','), examined.identity.c_str());
        QCOMPARE(familyIn(examined.model), family);
        QCOMPARE(codesOf(examined.findings, true), "");
      }
    }
  }

  void aLoraNamesItsBaseAndFitsItInEitherLayout() {
    for (const auto& [title, family] : denoisers()) {
      const std::array layouts{publishedShapes(title, "original"), publishedShapes(title, "diffusers")};
      const std::array bases{modelOf(layouts[0]), modelOf(layouts[1])};
      for (const Shapes& factors :
           {loraFor(layouts[0], "lora_unet_", ""), loraFor(layouts[1], "lora_transformer_", ""),
            loraFor(layouts[0], "diffusion_model.", ""), loraFor(layouts[1], "transformer.", "att")}) {
        const Examination lora = examine(modelOf(factors));
        QCOMPARE(familyIn(lora.model), family);
        QCOMPARE(lora.checkpoint->extras.front().caveat, "");
        for (const ModelPtr& base : bases)
          QCOMPARE(fitAdapter(lora, base).headline(), groupDigits(std::ssize(factors) / 2) + " matched");
      }
    }
  }

  void aLonePartSaysWhatItIsFor() {
    for (const std::string& title : publishedTitles())
      for (const char* layout : {"original", "diffusers"})
        if (containsAny(title, "VAE ControlNet"))
          QCOMPARE(titleIn(modelOf(publishedShapes(title, layout))), title.c_str());
    QCOMPARE(titleIn(modelOf({{"emb_params", {3, 1024}}})), "Embedding for SD 2");
    QCOMPARE(titleIn(modelOf({{"clip_l", {2, 768}}, {"clip_g", {2, 1280}}})), "Embedding for SDXL");
    QCOMPARE(titleIn(modelOf({{"<toy>", {768}}})), "Embedding for SD 1.5 or SDXL");
  }

  void aRelativeIsNotTakenForItsFamily() {
    for (const char* title : {"Chroma", "HunyuanVideo", "Lumina 2", "Stable Video Diffusion"})
      QCOMPARE(familyIn(modelOf(withPrefix("model.diffusion_model.", publishedShapes(title, "diffusers")))),
               "none");
    QCOMPARE(familyIn(openModel(layoutFixture("single"))), "none");
    const Shapes llama = llamaWeights().shapes;
    for (const Shapes& shapes :
         {llama, withPrefix("transformer.", llama), loraFor(llama, "base_model.model.transformer.", ""),
          loraFor({{"layers.0.feed_forward.w1.weight", {64, 16}}}, "", "")})
      QVERIFY(!examine(modelOf(shapes)).lineage);
  }

  void whatTheShapesLeaveOpenIsAListOfCandidates() {
    const ModelPtr lora = modelOf(loraFor(publishedShapes("SD 2", "diffusers"), "unet.", "attn1"));
    QCOMPARE(titleIn(lora), "LoRA adapter for SD 1.5 or SD 2");
    QCOMPARE(familyIn(lora), "none");
  }

  void thePartsOfASingleFileAreListed() {
    const Shapes unet = publishedShapes("SD 1.5", "original");
    Shapes all =
        together(withPrefix("model.diffusion_model.", unet), {{"betas", {1000}}, {"model_ema.decay", {}}});
    all = together(
        all, withPrefix("first_stage_model.", publishedShapes("VAE for SD 1.5, SD 2 or SDXL", "original")));
    all = together(
        all, withPrefix("cond_stage_model.transformer.text_model.", publishedShapes("CLIP", "diffusers")));
    QVERIFY(
        examine(modelOf(all)).identity.starts_with("Diffusion model: SD 1.5, with VAE and text encoder,"));
    const ModelPtr trained =
        modelOf(withPrefix("state_dict.", together(all, withPrefix("model_ema.", unet))));
    QVERIFY(examine(trained).identity.starts_with(
        "Diffusion model: SD 1.5, with VAE, text encoder and EMA copy,"));
    QCOMPARE(fitAdapter(examine(modelOf(kohyaForSd1())), trained).headline(), "264 matched");
  }

  void targetsForAPartThatTheBaseLacksAreNoErrors() {
    const Examination lora = examine(modelOf(kohyaForSd1()));
    const AdapterFit toEncoder = fitAdapter(lora, modelOf(publishedShapes("CLIP", "diffusers")));
    QCOMPARE(toEncoder.headline(), "72 matched, 192 for another part");
    QCOMPARE(codesOf(toEncoder.findings), "");
    QCOMPARE(fitAdapter(lora, modelOf(publishedShapes("SD 1.5", "original"))).headline(),
             "192 matched, 72 for another part");
  }

  void anotherTextEncoderIsAnotherPart() {
    const Examination lora = examine(modelOf(
        loraFor({{"text_model.encoder.layers.0.self_attn.q_proj.weight", {1280, 1280}}}, "lora_te2_", "")));
    for (const Shapes& base :
         {publishedShapes("CLIP", "diffusers"), {{"encoder.block.0.layer.0.SelfAttention.q.weight", {8, 8}}}})
      QCOMPARE(fitAdapter(lora, modelOf(base)).headline(), "1 for another part");
  }

  void whatCannotLoadHasAFinding() {
    const auto findingWithout = [&](const char* title, std::string_view start) {
      Shapes shapes = publishedShapes(title, "original");
      std::erase_if(shapes, [&](const auto& tensor) { return tensor.first.starts_with(start); });
      return examine(modelOf(shapes)).findings.at(0).message;
    };
    QCOMPARE(findingWithout("SDXL", "output_blocks"), "the denoiser lacks its way up");
    QCOMPARE(findingWithout("Flux.2 dev", "final_layer.linear"), "the denoiser lacks its last projection");
    QVERIFY(findingWithout("Wan 1.3B", "blocks.29.")
                .starts_with("a stack of the denoiser has 29 blocks, where Wan 1.3B has 30"));
    const Shapes mixed = together(
        withPrefix("model.diffusion_model.", publishedShapes("SD 2", "original")),
        withPrefix("first_stage_model.", publishedShapes("VAE for SD3, Flux.1 or Z-Image", "original")));
    QCOMPARE(codesOf(examine(modelOf(mixed)).findings), "parts_disagree");
  }

  void aMisfitIsOneSentence() {
    for (const auto& [madeFor, base, sentence] : std::vector<std::array<const char*, 3>>{
             {"SD 2", "SD 1.5", "made for SD 2; this is SD 1.5"},
             {"SDXL", "Flux.1 (dev-like)", "made for SDXL; this is Flux.1"},
             {"Wan 1.3B", "Wan 14B (image-to-video)", "made for Wan 1.3B; this is Wan 14B"}}) {
      const AdapterFit fit =
          fitAdapter(examine(modelOf(loraFor(publishedShapes(madeFor, "diffusers"), "lora_unet_", "attn"))),
                     modelOf(publishedShapes(base, "original")));
      QCOMPARE(fit.findings.size(), 1U);
      QCOMPARE(fit.findings.front().message, sentence);
      QCOMPARE(fit.findings.front().code.severity, Severity::Error);
    }
  }

  void metadataIsSetAgainstTheShapes() {
    const auto findingsWith = [&](const char* metadata) {
      return examine(modelOf(kohyaForSd1(), metadata)).findings;
    };
    QVERIFY(findingsWith(
                R"({"ss_base_model_version":"sd_v1","ss_network_dim":"2","modelspec.architecture":"new"})")
                .empty());
    QCOMPARE(findingsWith(R"({"modelspec.architecture":"Stable-Diffusion-XL-v1-base/lora"})").at(0).message,
             "modelspec.architecture is 'Stable-Diffusion-XL-v1-base/lora', which means SDXL, but the shapes "
             "are those of SD 1.5");
    QCOMPARE(codesOf(findingsWith(R"({"ss_network_dim":"32"})")), "metadata_mismatch");
  }

  void theTrainersRecordIsRead() {
    const std::string metadata = fmt::format(
        R"({{"ss_tag_frequency":{:?},"ss_steps":"900","ss_resolution":"None","modelspec.thumbnail":"https://example.org/a.png"}})",
        R"({"a": {"ink": 3, " mist": 5}, "b": {"ink": 4}})");
    const Examination examined = examine(modelOf(kohyaForSd1(), metadata));
    const decltype(examined.record.lines) expected{{"Frequent tags", "ink (7), mist (5)"},
                                                   {"Steps", "900"},
                                                   {"Thumbnail", "not shown: it is not in the file"}};
    QVERIFY(examined.record.lines == expected);
    QVERIFY(examined.record.thumbnail.empty());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LineageTest)
#include "lineage_test.moc"
