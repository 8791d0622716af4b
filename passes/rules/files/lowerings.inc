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
constexpr Attribute k41[] = {{.name = "min"sv, .type = kFloat, .f = -0x1.388p+13F}, {.name = "max"sv, .type = kFloat, .f = 0x1.388p+13F}, {.name = "nan"sv, .type = kInt}};
constexpr int k42[] = {6};
constexpr int k43[] = {0, 7};
constexpr Term k44[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, k39, "Swish"sv, ""sv, 24, 1},
  {kConstant, "alpha"sv, {}, k40},
  {kRange, ""sv, k35, k41, ""sv, ""sv, 0, 1},
  {kConstant, "alpha_number"sv, {}, k40},
  {kCastLike, "alpha"sv, k7, {}},
  {kOp, "scaled"sv, k8, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k42, {}, "Sigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k43, {}, "Mul"sv, ""sv, 24, 1}};
constexpr Attribute k45[] = {{.name = "min"sv, .type = kFloat, .f = 0x1.a36e2ep-14F}, {.name = "max"sv, .type = kFloat, .f = 0x1.388p+13F}, {.name = "nan"sv, .type = kInt}};
constexpr int k46[] = {7, 5};
constexpr Term k47[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, k39, "Celu"sv, ""sv, 24, 1},
  {kConstant, "alpha"sv, {}, k40},
  {kRange, ""sv, k35, k45, ""sv, ""sv, 0, 1},
  {kConstant, "alpha_number"sv, {}, k40},
  {kCastLike, "alpha"sv, k7, {}},
  {kOp, "scaled"sv, k8, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "curve"sv, k42, {}, "Elu"sv, ""sv, 24, 1},
  {kOp, "y"sv, k46, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k48[] = {5};
constexpr int k49[] = {6, 3};
constexpr int k50[] = {7};
constexpr int k51[] = {9, 8};
constexpr Term k52[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Softplus"sv, ""sv, 24, 1},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "one"sv, k5, {}},
  {kOp, "size"sv, k0, {}, "Abs"sv, ""sv, 24, 1},
  {kOp, "below"sv, k38, {}, "Neg"sv, ""sv, 24, 1},
  {kOp, "small"sv, k48, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k49, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "excess"sv, k50, {}, "Log"sv, ""sv, 24, 1},
  {kOp, "positive"sv, k0, {}, "Relu"sv, ""sv, 24, 1},
  {kOp, "y"sv, k51, {}, "Add"sv, ""sv, 24, 1}};
constexpr int k53[] = {10};
constexpr int k54[] = {0, 4};
constexpr int k55[] = {8, 5};
constexpr int k56[] = {7, 9};
constexpr Term k57[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Expm1"sv, ""sv, 29, 1},
  {kConstant, "half_number"sv, {}, k4},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "half"sv, k5, {}},
  {kCastLike, "one"sv, k6, {}},
  {kOp, "halved"sv, k54, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "ratio"sv, k42, {}, "Tanh"sv, ""sv, 24, 1},
  {kOp, "exp"sv, k0, {}, "Exp"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k55, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "y"sv, k56, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k58[] = {4, 3};
constexpr int k59[] = {0, 6};
constexpr int k60[] = {5, 7};
constexpr int k61[] = {6, 0};
constexpr int k62[] = {9, 5, 8};
constexpr int k63[] = {11, 0, 10};
constexpr Term k64[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Log1p"sv, ""sv, 29, 1},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "one"sv, k5, {}},
  {kOp, "sum"sv, k36, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "log"sv, k38, {}, "Log"sv, ""sv, 24, 1},
  {kOp, "kept"sv, k58, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "ratio"sv, k59, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "scaled"sv, k60, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "all_kept"sv, k61, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "large"sv, k62, {}, "Where"sv, ""sv, 24, 1},
  {kOp, "none_kept"sv, k58, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k63, {}, "Where"sv, ""sv, 24, 1}};
constexpr int k65[] = {0, 1};
constexpr int k66[] = {3, 4};
constexpr Term k67[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "y"sv, k65, {}, "LessOrEqual"sv, ""sv, 24, 1},
  {kOp, "less"sv, k65, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "same"sv, k65, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k66, {}, "Or"sv, ""sv, 24, 1}};
constexpr Term k68[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "y"sv, k65, {}, "GreaterOrEqual"sv, ""sv, 24, 1},
  {kOp, "greater"sv, k65, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "same"sv, k65, {}, "Equal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k66, {}, "Or"sv, ""sv, 24, 1}};
constexpr int64_t k69[] = {1, 11, 10, 16};
constexpr Attribute k70[] = {{.name = "among"sv, .type = kInts, .ints = k69}};
constexpr Attribute k71[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\000"sv}};
constexpr int k72[] = {7, 8};
constexpr int k73[] = {9};
constexpr Term k74[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "IsNaN"sv, ""sv, 24, 1},
  {kType, ""sv, k0, k70},
  {kConstant, "zero_number"sv, {}, k71},
  {kConstant, "one_number"sv, {}, k3},
  {kCastLike, "zero"sv, k6, {}},
  {kCastLike, "one"sv, k7, {}},
  {kOp, "low"sv, k59, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "high"sv, k8, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "ordered"sv, k72, {}, "Or"sv, ""sv, 24, 1},
  {kOp, "y"sv, k73, {}, "Not"sv, ""sv, 24, 1}};
constexpr int64_t k75[] = {1, 11, 10, 6, 7};
constexpr Attribute k76[] = {{.name = "among"sv, .type = kInts, .ints = k75}};
constexpr Attribute k77[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\277"sv}};
constexpr int k78[] = {9, 8, 0};
constexpr int k79[] = {10, 7, 11};
constexpr Term k80[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Sign"sv, ""sv, 24, 1},
  {kType, ""sv, k0, k76},
  {kConstant, "zero_number"sv, {}, k71},
  {kConstant, "one_number"sv, {}, k3},
  {kConstant, "minus_one_number"sv, {}, k77},
  {kCastLike, "zero"sv, k6, {}},
  {kCastLike, "one"sv, k7, {}},
  {kCastLike, "minus_one"sv, k19, {}},
  {kOp, "negative"sv, k59, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "positive"sv, k59, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "rest"sv, k78, {}, "Where"sv, ""sv, 24, 1},
  {kOp, "y"sv, k79, {}, "Where"sv, ""sv, 24, 1}};
constexpr int k81[] = {6, 7};
constexpr int k82[] = {5, 3};
constexpr int k83[] = {11, 8};
constexpr int k84[] = {9, 12};
constexpr int k85[] = {13, 0};
constexpr int k86[] = {4, 14};
constexpr Term k87[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "y"sv, k0, {}, "Round"sv, ""sv, 24, 1},
  {kConstant, "half_number"sv, {}, k4},
  {kCastLike, "half"sv, k5, {}},
  {kOp, "whole"sv, k0, {}, "Floor"sv, ""sv, 24, 1},
  {kOp, "rest"sv, k54, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "halved"sv, k58, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "pairs"sv, k42, {}, "Floor"sv, ""sv, 24, 1},
  {kOp, "odd"sv, k81, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "past"sv, k82, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "short"sv, k82, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "reached"sv, k53, {}, "Not"sv, ""sv, 24, 1},
  {kOp, "tie_up"sv, k83, {}, "And"sv, ""sv, 24, 1},
  {kOp, "up"sv, k84, {}, "Or"sv, ""sv, 24, 1},
  {kCastLike, "step"sv, k85, {}},
  {kOp, "y"sv, k86, {}, "Add"sv, ""sv, 24, 1}};
constexpr int k88[] = {15};
constexpr Form k89[] = {
  {"lower-formula"sv, "gelu"sv, "Spells out Gelu, HardSwish, Mish, Swish, Celu, Softplus, Expm1 and Log1p. These formulas define them, or are equal to those that do."sv, Numerics::kRounds, true, k13, 1, {}, k14, k15},
  {"lower-formula"sv, "gelu-tanh"sv, ""sv, Numerics::kRounds, true, k29, 1, {}, k14, k30},
  {"lower-formula"sv, "hardswish"sv, ""sv, Numerics::kRounds, true, k33, 1, {}, k14, k34},
  {"lower-formula"sv, "mish"sv, ""sv, Numerics::kRounds, true, k37, 1, {}, k14, k38},
  {"lower-formula"sv, "swish"sv, ""sv, Numerics::kRounds, true, k44, 1, k34, k14, k9},
  {"lower-formula"sv, "celu"sv, ""sv, Numerics::kRounds, true, k47, 1, k34, k14, k9},
  {"lower-formula"sv, "softplus"sv, ""sv, Numerics::kRounds, true, k52, 1, {}, k14, k53},
  {"lower-formula"sv, "expm1"sv, ""sv, Numerics::kRounds, true, k57, 1, {}, k14, k53},
  {"lower-formula"sv, "log1p"sv, ""sv, Numerics::kRounds, true, k64, 1, {}, k14, k15},
  {"lower-comparison"sv, "less-or-equal"sv, "Spells out LessOrEqual, GreaterOrEqual, IsNaN, Sign and Round. Each is a choice between cases that comparisons tell apart."sv, Numerics::kRounds, true, k67, 2, {}, k35, k48},
  {"lower-comparison"sv, "greater-or-equal"sv, ""sv, Numerics::kRounds, true, k68, 2, {}, k35, k48},
  {"lower-comparison"sv, "isnan"sv, ""sv, Numerics::kRounds, true, k74, 1, k35, k14, k53},
  {"lower-comparison"sv, "sign"sv, ""sv, Numerics::kRounds, true, k80, 1, k35, k14, k15},
  {"lower-comparison"sv, "round"sv, ""sv, Numerics::kRounds, true, k87, 1, {}, k14, k88}};
constexpr Forms kForms = k89;
}
