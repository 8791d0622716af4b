// The types and shapes of ai.onnx.ml's preprocessors, classifiers and regressors, and of its maps.
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/shape_table.h"

namespace onnxfold::nn {
namespace {

// A vector is one example.
absl::StatusOr<Expr> ExamplesOf(OpContext& c) {
  if (c.in(0).rank() != 1 && c.in(0).rank() != 2) return Declined("its input is no vector and no matrix");
  return c.in(0).rank() == 1 ? 1 : c.in(0).dims[0];
}

Outcome ScoresOf(OpContext& c, int output, Expr columns) {
  c.out(output) = {.kind = ValueKind::kTensor, .dtype = DType::kFloat};
  ASSIGN_OR_RETURN(const Expr examples, ExamplesOf(c));
  c.SetShape(output, DType::kFloat, {examples, columns});
  return Done();
}

int64_t CountClasses(OpContext& c) {
  return std::ssize(c.StringList("classlabels_strings")) + std::ssize(c.IntList("classlabels_ints")) +
         std::ssize(c.IntList("classlabels_int64s"));
}

Outcome Classified(OpContext& c, Expr scores) {
  c.out(0) = {.kind = ValueKind::kTensor,
              .dtype = c.StringList("classlabels_strings").empty() ? DType::kInt64 : DType::kString};
  RETURN_IF_ERROR(ScoresOf(c, 1, scores));
  return Shaped(c, {*ExamplesOf(c)});
}

// Two classes may share one line.
Outcome LinearClassifier(OpContext& c) {
  const int64_t classes = CountClasses(c), lines = std::ssize(c.FloatList("intercepts"));
  return Classified(c, lines == classes || (lines == 1 && classes == 2) ? classes : Expr::Unknown());
}

// Without probabilities ONNX Runtime scores each pair of classes, and the specification each class.
Outcome SvmClassifier(OpContext& c) {
  const int64_t classes = CountClasses(c);
  const bool is_agreed = !c.IntList("vectors_per_class").empty() && classes >= 2 &&
                         (classes <= 3 || !c.FloatList("prob_a").empty());
  return Classified(c, is_agreed ? classes : Expr::Unknown());
}

Outcome Regressed(OpContext& c, std::string_view attribute) {
  ASSIGN_OR_RETURN(const int64_t targets, PositiveInt(c, attribute, 1));
  return ScoresOf(c, 0, targets);
}

Outcome AsFloats(OpContext& c) {
  c.SetShape(0, DType::kFloat, c.in(0).dims);
  return Done();
}

Outcome OneHotEncoder(OpContext& c) {
  Exprs dims = c.in(0).dims;
  dims.push_back(std::ssize(c.IntList("cats_int64s")) + std::ssize(c.StringList("cats_strings")));
  c.SetShape(0, DType::kFloat, std::move(dims));
  return Done();
}

Outcome FeatureVectorizer(OpContext& c) {
  Expr columns = 0;
  for (const int64_t length : c.IntList("inputdimensions")) columns = columns + length;
  return ScoresOf(c, 0, columns);
}

// From strings to numbers, or back.
Outcome CategoryMapper(OpContext& c) {
  if (!c.in(0).has_shape() || c.in(0).dtype == DType::kUndefined) return Done();
  c.SetShape(0, c.in(0).dtype == DType::kString ? DType::kInt64 : DType::kString, c.in(0).dims);
  return Done();
}

// A map's fact has the type of its values.
Outcome DictVectorizer(OpContext& c) {
  return Shaped(
      c, {1, std::ssize(c.StringList("string_vocabulary")) + std::ssize(c.IntList("int64_vocabulary"))});
}

Outcome CastMap(OpContext& c) {
  constexpr DType kTypes[] = {DType::kFloat, DType::kString, DType::kInt64};
  ASSIGN_OR_RETURN(const int type, Choice(c, "cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"}));
  const bool is_sparse = c.String("map_form") == "SPARSE";
  c.SetShape(0, kTypes[type], {1, is_sparse ? c.Int("max_map", 1) : Expr::Unknown()});
  return Done();
}

// A sequence that holds no tensors has no element type.
Outcome ZipMap(OpContext& c) {
  c.out(0) = {.kind = ValueKind::kSequence};
  return Done();
}

constexpr int kOwn = ShapeRow::kOwnType;
constexpr ShapeRow kEstimatorRows[] = {
    {"CastMap", 1, CastMap, kOwn},
    {"CategoryMapper", 1, CategoryMapper, kOwn},
    {"DictVectorizer", 1, DictVectorizer},
    {"FeatureVectorizer", 1, FeatureVectorizer, kOwn},
    {"Imputer", 1, SameDims, 0, kStep},
    {"LinearClassifier", 1, LinearClassifier, kOwn},
    {"LinearRegressor", 1, [](OpContext& c) { return Regressed(c, "targets"); }, kOwn},
    {"Normalizer", 1, AsFloats, kOwn},
    {"OneHotEncoder", 1, OneHotEncoder, kOwn, kStep},
    {"SVMClassifier", 1, SvmClassifier, kOwn},
    {"SVMRegressor", 1, [](OpContext& c) { return ScoresOf(c, 0, 1); }, kOwn},
    {"Scaler", 1, AsFloats, kOwn},
    {"TreeEnsembleClassifier", 1, [](OpContext& c) { return Classified(c, CountClasses(c)); }, kOwn, kStep},
    {"TreeEnsembleRegressor", 1, [](OpContext& c) { return Regressed(c, "n_targets"); }, kOwn, kStep},
    {"ZipMap", 1, ZipMap, kOwn},
};

}  // namespace

void RegisterEstimators(Registry& registry) {
  constexpr std::string_view kDomain = "ai.onnx.ml";
  RegisterShapes(registry, kDomain, kEstimatorRows);
  registry.Add("LabelEncoder", CategoryMapper, {1, kShapeOnly | kAnyElement, kDomain, 1, 1});
}

}  // namespace onnxfold::nn
