// Made from softmax.rules by compile_rules.
namespace softmax_rules {
constexpr int k0[] = {1};
constexpr int64_t k1[] = {7};
constexpr Attribute k2[] = {{.name = "among"sv, .type = kInts, .ints = k1}};
constexpr int64_t k3[] = {1};
constexpr std::string_view k4[] = {""sv};
constexpr Attribute k5[] = {{.name = "shape"sv, .type = kInts, .ints = k3, .strings = k4}};
constexpr int k6[] = {0, 1};
constexpr int k7[] = {0, 4};
constexpr int k8[] = {5};
constexpr int k9[] = {6, 1};
constexpr int k10[] = {6, 7};
constexpr int k11[] = {4, 5, 6};
constexpr int k12[] = {0};
constexpr Attribute k13[] = {{.name = "axis"sv, .type = kInt, .i = 1, .reference = "axes"sv}};
constexpr Term k14[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "axes"sv, {}, {}},
  {kType, ""sv, k0, k2},
  {kShape, ""sv, k0, k5},
  {kOp, "greatest"sv, k6, {}, "ReduceMax"sv, ""sv, 24, 1},
  {kOp, "shifted"sv, k7, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "exp"sv, k8, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "total"sv, k9, {}, "ReduceSum"sv, ""sv, 24, 1},
  {kOp, "y"sv, k10, {}, "Div"sv, ""sv, 24, 1},
  {kShared, ""sv, k11, {}},
  {kIsConstant, ""sv, k0, {}},
  {kOp, "y"sv, k12, k13, "Softmax"sv, ""sv, 24, 1}};
constexpr int k15[] = {2, 3, 9, 10};
constexpr int k16[] = {8};
constexpr int k17[] = {11};
constexpr Attribute k18[] = {{.name = "among"sv, .type = kInts, .ints = k3}};
constexpr int64_t k19[] = {-1};
constexpr std::string_view k20[] = {"N"sv};
constexpr Attribute k21[] = {{.name = "shape"sv, .type = kInts, .ints = k19, .strings = k20}};
constexpr int k22[] = {0, 3};
constexpr int k23[] = {4};
constexpr int k24[] = {5, 6};
constexpr int k25[] = {3, 4, 5};
constexpr Term k26[] = {
  {kInput, "x"sv, {}, {}},
  {kType, ""sv, k12, k18},
  {kShape, ""sv, k12, k21},
  {kOp, "greatest"sv, k12, {}, "ReduceMax"sv, ""sv, 24, 1},
  {kOp, "shifted"sv, k22, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "exp"sv, k23, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "total"sv, k8, {}, "ReduceSum"sv, ""sv, 24, 1},
  {kOp, "y"sv, k24, {}, "Div"sv, ""sv, 24, 1},
  {kShared, ""sv, k25, {}},
  {kOp, "y"sv, k12, {}, "Softmax"sv, ""sv, 24, 1}};
constexpr int k27[] = {1, 2, 8};
constexpr int k28[] = {7};
constexpr int k29[] = {9};
constexpr int k30[] = {5, 8};
constexpr Term k31[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "axes"sv, {}, {}},
  {kType, ""sv, k0, k2},
  {kShape, ""sv, k0, k5},
  {kOp, "greatest"sv, k6, {}, "ReduceMax"sv, ""sv, 24, 1},
  {kOp, "shifted"sv, k7, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "exp"sv, k8, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "total"sv, k9, {}, "ReduceSum"sv, ""sv, 24, 1},
  {kOp, "log"sv, k28, {}, "Log"sv, ""sv, 24, 1},
  {kOp, "y"sv, k30, {}, "Sub"sv, ""sv, 24, 1},
  {kShared, ""sv, k11, {}},
  {kIsConstant, ""sv, k0, {}},
  {kOp, "y"sv, k12, k13, "LogSoftmax"sv, ""sv, 24, 1}};
constexpr int k32[] = {2, 3, 10, 11};
constexpr int k33[] = {12};
constexpr int k34[] = {6};
constexpr int k35[] = {4, 7};
constexpr Term k36[] = {
  {kInput, "x"sv, {}, {}},
  {kType, ""sv, k12, k18},
  {kShape, ""sv, k12, k21},
  {kOp, "greatest"sv, k12, {}, "ReduceMax"sv, ""sv, 24, 1},
  {kOp, "shifted"sv, k22, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "exp"sv, k23, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "total"sv, k8, {}, "ReduceSum"sv, ""sv, 24, 1},
  {kOp, "log"sv, k34, {}, "Log"sv, ""sv, 24, 1},
  {kOp, "y"sv, k35, {}, "Sub"sv, ""sv, 24, 1},
  {kShared, ""sv, k25, {}},
  {kOp, "y"sv, k12, {}, "LogSoftmax"sv, ""sv, 24, 1}};
constexpr int k37[] = {1, 2, 9};
constexpr int k38[] = {10};
constexpr Form k39[] = {
  {"fuse-softmax"sv, "axis"sv, "Makes Softmax of its formula. That defines it, if it subtracts the maximum and, before opset 13, is on the last axis."sv, Numerics::kRounds, false, k14, 8, k15, k16, k17},
  {"fuse-softmax"sv, "vector"sv, ""sv, Numerics::kRounds, false, k26, 7, k27, k28, k29},
  {"fuse-logsoftmax"sv, "axis"sv, "Makes LogSoftmax of its formula. That defines it, if it subtracts the maximum and, before opset 13, is on the last axis."sv, Numerics::kRounds, false, k31, 9, k32, k29, k33},
  {"fuse-logsoftmax"sv, "vector"sv, ""sv, Numerics::kRounds, false, k36, 8, k37, k16, k38}};
constexpr Forms kForms = k39;
}
