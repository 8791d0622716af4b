// Made from lowerings.rules by compile_rules.
namespace lowerings_rules {
constexpr int k0[] = {0};
constexpr Attribute k1[] = {{.name = "approximate"sv, .type = kString, .s = "none"sv}};
constexpr Attribute k2[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "\315;\177f\236\240\366\077"sv}};
constexpr Attribute k3[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\077"sv}};
constexpr Attribute k4[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\077"sv}};
constexpr int k5[] = {2, 0};
constexpr int k6[] = {3, 0};
constexpr int k7[] = {4, 0};
constexpr int k8[] = {0, 5};
constexpr int k9[] = {8};
constexpr int k10[] = {9, 6};
constexpr int k11[] = {0, 10};
constexpr int k12[] = {11, 7};
constexpr Term k13[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, k1, "Gelu"sv, ""sv, 24, 1},
  {kConstant, "root_number"sv, {}, k2},
  {kConstant, "one_number"sv, {}, k3},
  {kConstant, "half_number"sv, {}, k4},
  {kCastLike, "root"sv, k5, {}},
  {kCastLike, "one"sv, k6, {}},
  {kCastLike, "half"sv, k7, {}},
  {kOp, "scaled"sv, k8, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "curve"sv, k9, {}, "Erf"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k10, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "gated"sv, k11, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "y"sv, k12, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k14[] = {1};
constexpr int k15[] = {12};
constexpr Attribute k16[] = {{.name = "approximate"sv, .type = kString, .s = "tanh"sv}};
constexpr Attribute k17[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "\367\001Hm\342\344\246\077"sv}};
constexpr Attribute k18[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "Q6\3243E\210\351\077"sv}};
constexpr int k19[] = {5, 0};
constexpr int k20[] = {0, 0};
constexpr int k21[] = {10, 0};
constexpr int k22[] = {11, 6};
constexpr int k23[] = {0, 12};
constexpr int k24[] = {13, 7};
constexpr int k25[] = {14};
constexpr int k26[] = {15, 8};
constexpr int k27[] = {0, 16};
constexpr int k28[] = {17, 9};
constexpr Term k29[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, k16, "Gelu"sv, ""sv, 24, 1},
  {kConstant, "k_number"sv, {}, k17},
  {kConstant, "slope_number"sv, {}, k18},
  {kConstant, "one_number"sv, {}, k3},
  {kConstant, "half_number"sv, {}, k4},
  {kCastLike, "k"sv, k5, {}},
  {kCastLike, "slope"sv, k6, {}},
  {kCastLike, "one"sv, k7, {}},
  {kCastLike, "half"sv, k19, {}},
  {kOp, "square"sv, k20, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "cube"sv, k21, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "k_cube"sv, k22, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "cubic"sv, k23, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "scaled"sv, k24, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "curve"sv, k25, {}, "Tanh"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k26, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "gated"sv, k27, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "y"sv, k28, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k30[] = {18};
constexpr Attribute k31[] = {{.name = "alpha"sv, .type = kFloat, .f = 0x1.555556p-3F}, {.name = "beta"sv, .type = kFloat, .f = 0x1p-1F}};
constexpr int k32[] = {0, 2};
constexpr Term k33[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "HardSwish"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k0, k31, "HardSigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k32, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k34[] = {3};
constexpr int k35[] = {2};
constexpr int k36[] = {0, 3};
constexpr Term k37[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Mish"sv, ""sv, 24, 1},
  {kOp, "soft"sv, k0, {}, "Softplus"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k35, {}, "Tanh"sv, ""sv, 24, 1},
  {kOp, "y"sv, k36, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k38[] = {4};
constexpr Attribute k39[] = {{.name = "alpha"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}};
constexpr Attribute k40[] = {{.name = "value_float"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}};
constexpr Term k41[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, k39, "Swish"sv, ""sv, 24, 1},
  {kConstant, "alpha_number"sv, {}, k40},
  {kCastLike, "alpha"sv, k5, {}},
  {kOp, "scaled"sv, k36, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k38, {}, "Sigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k8, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k42[] = {6};
constexpr Attribute k43[] = {{.name = "min"sv, .type = kFloat, .f = 0x1.a36e2ep-14F}, {.name = "max"sv, .type = kFloat, .f = 0x1.388p+13F}, {.name = "nan"sv, .type = kInt}};
constexpr int k44[] = {7, 5};
constexpr Term k45[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, k39, "Celu"sv, ""sv, 24, 1},
  {kConstant, "alpha"sv, {}, k40},
  {kRange, ""sv, k35, k43, ""sv, ""sv, 0, 1},
  {kConstant, "alpha_number"sv, {}, k40},
  {kCastLike, "alpha"sv, k7, {}},
  {kOp, "scaled"sv, k8, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "curve"sv, k42, {}, "Elu"sv, ""sv, 24, 1},
  {kOp, "y"sv, k44, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k46[] = {5};
constexpr int k47[] = {6, 3};
constexpr int k48[] = {7};
constexpr int k49[] = {9, 8};
constexpr Term k50[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Softplus"sv, ""sv, 24, 1},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "one"sv, k5, {}},
  {kOp, "size"sv, k0, {}, "Abs"sv, ""sv, 24, 1},
  {kOp, "below"sv, k38, {}, "Neg"sv, ""sv, 24, 1},
  {kOp, "small"sv, k46, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k47, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "excess"sv, k48, {}, "Log"sv, ""sv, 24, 1},
  {kOp, "positive"sv, k0, {}, "Relu"sv, ""sv, 24, 1},
  {kOp, "y"sv, k49, {}, "Add"sv, ""sv, 24, 1}};
constexpr int k51[] = {10};
constexpr int k52[] = {0, 4};
constexpr int k53[] = {8, 5};
constexpr int k54[] = {7, 9};
constexpr Term k55[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Expm1"sv, ""sv, 29, 1},
  {kConstant, "half_number"sv, {}, k4},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "half"sv, k5, {}},
  {kCastLike, "one"sv, k6, {}},
  {kOp, "halved"sv, k52, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "ratio"sv, k42, {}, "Tanh"sv, ""sv, 24, 1},
  {kOp, "exp"sv, k0, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k53, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "y"sv, k54, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k56[] = {4, 3};
constexpr int k57[] = {0, 6};
constexpr int k58[] = {5, 7};
constexpr int k59[] = {6, 0};
constexpr int k60[] = {9, 5, 8};
constexpr int k61[] = {11, 0, 10};
constexpr Term k62[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Log1p"sv, ""sv, 29, 1},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "one"sv, k5, {}},
  {kOp, "sum"sv, k36, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "log"sv, k38, {}, "Log"sv, ""sv, 24, 1},
  {kOp, "kept"sv, k56, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "ratio"sv, k57, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "scaled"sv, k58, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "all_kept"sv, k59, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "large"sv, k60, {}, "Where"sv, ""sv, 24, 1},
  {kOp, "none_kept"sv, k56, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k61, {}, "Where"sv, ""sv, 24, 1}};
constexpr int k63[] = {0, 1};
constexpr int k64[] = {3, 4};
constexpr Term k65[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "y"sv, k63, {}, "LessOrEqual"sv, ""sv, 24, 1},
  {kOp, "less"sv, k63, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "same"sv, k63, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k64, {}, "Or"sv, ""sv, 24, 1}};
constexpr Term k66[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "y"sv, k63, {}, "GreaterOrEqual"sv, ""sv, 24, 1},
  {kOp, "greater"sv, k63, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "same"sv, k63, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k64, {}, "Or"sv, ""sv, 24, 1}};
constexpr int64_t k67[] = {1, 11, 10, 16};
constexpr Attribute k68[] = {{.name = "among"sv, .type = kInts, .ints = k67}};
constexpr Attribute k69[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\000"sv}};
constexpr int k70[] = {7, 8};
constexpr int k71[] = {9};
constexpr Term k72[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "IsNaN"sv, ""sv, 24, 1},
  {kType, ""sv, k0, k68},
  {kConstant, "zero_number"sv, {}, k69},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "zero"sv, k6, {}},
  {kCastLike, "one"sv, k7, {}},
  {kOp, "low"sv, k57, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "high"sv, k8, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "ordered"sv, k70, {}, "Or"sv, ""sv, 24, 1},
  {kOp, "y"sv, k71, {}, "Not"sv, ""sv, 24, 1}};
constexpr int64_t k73[] = {1, 11, 10, 6, 7};
constexpr Attribute k74[] = {{.name = "among"sv, .type = kInts, .ints = k73}};
constexpr Attribute k75[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\277"sv}};
constexpr int k76[] = {9, 8, 0};
constexpr int k77[] = {10, 7, 11};
constexpr Term k78[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Sign"sv, ""sv, 24, 1},
  {kType, ""sv, k0, k74},
  {kConstant, "zero_number"sv, {}, k69},
  {kConstant, "one_number"sv, {}, k3},
  {kConstant, "minus_one_number"sv, {}, k75},
  {kCastLike, "zero"sv, k6, {}},
  {kCastLike, "one"sv, k7, {}},
  {kCastLike, "minus_one"sv, k19, {}},
  {kOp, "negative"sv, k57, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "positive"sv, k57, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "rest"sv, k76, {}, "Where"sv, ""sv, 24, 1},
  {kOp, "y"sv, k77, {}, "Where"sv, ""sv, 24, 1}};
constexpr int k79[] = {6, 7};
constexpr int k80[] = {5, 3};
constexpr int k81[] = {11, 8};
constexpr int k82[] = {9, 12};
constexpr int k83[] = {13, 0};
constexpr int k84[] = {4, 14};
constexpr Term k85[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Round"sv, ""sv, 24, 1},
  {kConstant, "half_number"sv, {}, k4},
  {kCastLike, "half"sv, k5, {}},
  {kOp, "whole"sv, k0, {}, "Floor"sv, ""sv, 24, 1},
  {kOp, "rest"sv, k52, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "halved"sv, k56, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "pairs"sv, k42, {}, "Floor"sv, ""sv, 24, 1},
  {kOp, "odd"sv, k79, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "past"sv, k80, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "short"sv, k80, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "reached"sv, k51, {}, "Not"sv, ""sv, 24, 1},
  {kOp, "tie_up"sv, k81, {}, "And"sv, ""sv, 24, 1},
  {kOp, "up"sv, k82, {}, "Or"sv, ""sv, 24, 1},
  {kCastLike, "step"sv, k83, {}},
  {kOp, "y"sv, k84, {}, "Add"sv, ""sv, 24, 1}};
constexpr int k86[] = {15};
constexpr Form k87[] = {
  {"lower-formula"sv, "gelu"sv, "Spells out Gelu, HardSwish, Mish, Swish, Celu, Softplus, Expm1 and Log1p. These formulas define them, or are equal to those that do."sv, Numerics::kRounds, true, k13, 1, {}, k14, k15},
  {"lower-formula"sv, "gelu-tanh"sv, ""sv, Numerics::kRounds, true, k29, 1, {}, k14, k30},
  {"lower-formula"sv, "hardswish"sv, ""sv, Numerics::kRounds, true, k33, 1, {}, k14, k34},
  {"lower-formula"sv, "mish"sv, ""sv, Numerics::kRounds, true, k37, 1, {}, k14, k38},
  {"lower-formula"sv, "swish"sv, ""sv, Numerics::kRounds, true, k41, 1, {}, k14, k42},
  {"lower-formula"sv, "celu"sv, ""sv, Numerics::kRounds, true, k45, 1, k34, k14, k9},
  {"lower-formula"sv, "softplus"sv, ""sv, Numerics::kRounds, true, k50, 1, {}, k14, k51},
  {"lower-formula"sv, "expm1"sv, ""sv, Numerics::kRounds, true, k55, 1, {}, k14, k51},
  {"lower-formula"sv, "log1p"sv, ""sv, Numerics::kRounds, true, k62, 1, {}, k14, k15},
  {"lower-comparison"sv, "less-or-equal"sv, "Spells out LessOrEqual, GreaterOrEqual, IsNaN, Sign and Round. Each is a choice between cases that comparisons tell apart."sv, Numerics::kRounds, true, k65, 2, {}, k35, k46},
  {"lower-comparison"sv, "greater-or-equal"sv, ""sv, Numerics::kRounds, true, k66, 2, {}, k35, k46},
  {"lower-comparison"sv, "isnan"sv, ""sv, Numerics::kRounds, true, k72, 1, k35, k14, k51},
  {"lower-comparison"sv, "sign"sv, ""sv, Numerics::kRounds, true, k78, 1, k35, k14, k15},
  {"lower-comparison"sv, "round"sv, ""sv, Numerics::kRounds, true, k85, 1, {}, k14, k86}};
constexpr Forms kForms = k87;
}
