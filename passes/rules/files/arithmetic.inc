// Made from arithmetic.rules by compile_rules.
namespace arithmetic_rules {
constexpr Attribute k0[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\000"sv}};
constexpr Attribute k1[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\200"sv}};
constexpr int k2[] = {1, 0};
constexpr int k3[] = {2, 0};
constexpr int k4[] = {0, 4};
constexpr int k5[] = {0, 3};
constexpr int k6[] = {5, 6, 7, 8, 9, 10};
constexpr Term k7[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k0},
  {kConstant, "minus_zero_number"sv, {}, k1},
  {kCastLike, "zero"sv, k2, {}},
  {kCastLike, "minus_zero"sv, k3, {}},
  {kOp, "sum"sv, k4, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "difference"sv, k5, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "or"sv, k5, {}, "Or"sv, ""sv, 24, 1},
  {kOp, "xor"sv, k5, {}, "Xor"sv, ""sv, 24, 1},
  {kOp, "bits_or"sv, k5, {}, "BitwiseOr"sv, ""sv, 24, 1},
  {kOp, "bits_xor"sv, k5, {}, "BitwiseXor"sv, ""sv, 24, 1},
  {kEither, "y"sv, k6, {}}};
constexpr int k8[] = {11};
constexpr int k9[] = {0};
constexpr int k10[] = {5, 6};
constexpr Term k11[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k0},
  {kConstant, "minus_zero_number"sv, {}, k1},
  {kCastLike, "zero"sv, k2, {}},
  {kCastLike, "minus_zero"sv, k3, {}},
  {kOp, "sum"sv, k5, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "difference"sv, k4, {}, "Sub"sv, ""sv, 24, 1},
  {kEither, "y"sv, k10, {}}};
constexpr int k12[] = {7};
constexpr Attribute k13[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\077"sv}};
constexpr int k14[] = {0, 2};
constexpr int k15[] = {3, 4, 5};
constexpr Term k16[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "one_number"sv, {}, k13},
  {kCastLike, "one"sv, k2, {}},
  {kOp, "product"sv, k14, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "quotient"sv, k14, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "and"sv, k14, {}, "And"sv, ""sv, 24, 1},
  {kEither, "y"sv, k15, {}}};
constexpr int k17[] = {6};
constexpr int k18[] = {0, 1};
constexpr int64_t k19[] = {1, 11, 10, 16};
constexpr Attribute k20[] = {{.name = "among"sv, .type = kInts, .ints = k19}};
constexpr int k21[] = {1};
constexpr Attribute k22[] = {{.name = "min"sv, .type = kFloat, .f = 0x1p+0F}, {.name = "max"sv, .type = kFloat, .f = 0x1p+0F}, {.name = "nan"sv, .type = kInt}};
constexpr Term k23[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "one"sv, {}, {}},
  {kOp, "y"sv, k18, {}, "Pow"sv, ""sv, 24, 1},
  {kType, ""sv, k9, k20},
  {kRange, ""sv, k21, k22},
  {kSameShape, ""sv, k14, {}}};
constexpr int k24[] = {2};
constexpr Attribute k25[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\177"sv}};
constexpr Attribute k26[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\377"sv}};
constexpr Term k27[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "high_number"sv, {}, k25},
  {kConstant, "low_number"sv, {}, k26},
  {kCastLike, "high"sv, k2, {}},
  {kCastLike, "low"sv, k3, {}},
  {kOp, "least"sv, k5, {}, "Min"sv, ""sv, 24, 1},
  {kOp, "greatest"sv, k4, {}, "Max"sv, ""sv, 24, 1},
  {kEither, "y"sv, k10, {}},
  {kType, ""sv, k9, k20}};
constexpr int k28[] = {8};
constexpr int k29[] = {1, 2, 3, 4};
constexpr Term k30[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "least"sv, k9, {}, "Min"sv, ""sv, 24, 1},
  {kOp, "greatest"sv, k9, {}, "Max"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k9, {}, "Sum"sv, ""sv, 24, 1},
  {kOp, "mean"sv, k9, {}, "Mean"sv, ""sv, 24, 1},
  {kEither, "y"sv, k29, {}}};
constexpr int k31[] = {5};
constexpr int k32[] = {2, 3, 4};
constexpr int64_t k33[] = {9, 3, 5, 6, 7, 2, 4, 12, 13};
constexpr Attribute k34[] = {{.name = "among"sv, .type = kInts, .ints = k33}};
constexpr Attribute k35[] = {{.name = "min"sv, .type = kFloat}, {.name = "max"sv, .type = kFloat}, {.name = "nan"sv, .type = kInt}};
constexpr int k36[] = {1, 5};
constexpr Term k37[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "zeros"sv, {}, {}},
  {kOp, "product"sv, k18, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "and"sv, k18, {}, "And"sv, ""sv, 24, 1},
  {kOp, "bits_and"sv, k18, {}, "BitwiseAnd"sv, ""sv, 24, 1},
  {kEither, "y"sv, k32, {}},
  {kType, ""sv, k21, k34},
  {kRange, ""sv, k21, k35},
  {kSameShape, ""sv, k36, {}}};
constexpr int k38[] = {6, 7, 8};
constexpr int k39[] = {1, 2};
constexpr Term k40[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "trues"sv, {}, {}},
  {kOp, "y"sv, k18, {}, "Or"sv, ""sv, 24, 1},
  {kRange, ""sv, k21, k22},
  {kSameShape, ""sv, k39, {}}};
constexpr int k41[] = {3, 4};
constexpr Attribute k42[] = {{.name = "value"sv, .type = kTensor, .i = -1, .reference = "value"sv}};
constexpr Term k43[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "shape"sv, {}, {}},
  {kOp, "fill"sv, k21, k42, "ConstantOfShape"sv, ""sv, 24, 1},
  {kOp, "product"sv, k14, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "quotient"sv, k14, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "and"sv, k14, {}, "And"sv, ""sv, 24, 1},
  {kEither, "y"sv, k15, {}},
  {kRange, ""sv, k24, k22},
  {kOp, "y"sv, k18, {}, "Expand"sv, ""sv, 24, 1}};
constexpr int k44[] = {3, 4, 5, 6, 7, 8};
constexpr Term k45[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "shape"sv, {}, {}},
  {kOp, "fill"sv, k21, k42, "ConstantOfShape"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k14, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "difference"sv, k14, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "or"sv, k14, {}, "Or"sv, ""sv, 24, 1},
  {kOp, "xor"sv, k14, {}, "Xor"sv, ""sv, 24, 1},
  {kOp, "bits_or"sv, k14, {}, "BitwiseOr"sv, ""sv, 24, 1},
  {kOp, "bits_xor"sv, k14, {}, "BitwiseXor"sv, ""sv, 24, 1},
  {kEither, "y"sv, k44, {}},
  {kType, ""sv, k9, k34},
  {kRange, ""sv, k24, k35},
  {kOp, "y"sv, k18, {}, "Expand"sv, ""sv, 24, 1}};
constexpr int k46[] = {10, 11};
constexpr int k47[] = {9};
constexpr int k48[] = {12};
constexpr Term k49[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "shape"sv, {}, {}},
  {kOp, "fill"sv, k21, k42, "ConstantOfShape"sv, ""sv, 24, 1},
  {kOp, "sum"sv, k14, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "difference"sv, k14, {}, "Sub"sv, ""sv, 24, 1},
  {kEither, "y"sv, k41, {}},
  {kRange, ""sv, k24, k35},
  {kOp, "y"sv, k18, {}, "Expand"sv, ""sv, 24, 1}};
constexpr int k50[] = {0, 1, 2};
constexpr int k51[] = {1, 3};
constexpr Term k52[] = {
  {kInput, "c"sv, {}, {}},
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "y"sv, k50, {}, "Where"sv, ""sv, 24, 1},
  {kRange, ""sv, k9, k22},
  {kSameShape, ""sv, k51, {}}};
constexpr int k53[] = {4, 5};
constexpr int k54[] = {3};
constexpr int k55[] = {2, 3};
constexpr Term k56[] = {
  {kInput, "c"sv, {}, {}},
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "y"sv, k50, {}, "Where"sv, ""sv, 24, 1},
  {kRange, ""sv, k9, k35},
  {kSameShape, ""sv, k55, {}}};
constexpr int k57[] = {0, 1, 1};
constexpr Term k58[] = {
  {kInput, "c"sv, {}, {}},
  {kInput, "a"sv, {}, {}},
  {kOp, "y"sv, k57, {}, "Where"sv, ""sv, 24, 1},
  {kSameShape, ""sv, k39, {}}};
constexpr Attribute k59[] = {{.name = "value"sv, .type = kTensor, .i = 9, .s = "\001"sv}};
constexpr Attribute k60[] = {{.name = "value"sv, .type = kTensor, .i = 9, .s = "\000"sv}};
constexpr Term k61[] = {
  {kInput, "c"sv, {}, {}},
  {kConstant, "true"sv, {}, k59},
  {kConstant, "false"sv, {}, k60},
  {kOp, "y"sv, k50, {}, "Where"sv, ""sv, 24, 1}};
constexpr Term k62[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "once"sv, k9, {}, "Relu"sv, ""sv, 24, 1},
  {kOp, "y"sv, k21, {}, "Relu"sv, ""sv, 24, 1},
  {kShared, ""sv, k21, {}}};
constexpr Term k63[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "once"sv, k9, {}, "Abs"sv, ""sv, 24, 1},
  {kOp, "y"sv, k21, {}, "Abs"sv, ""sv, 24, 1},
  {kShared, ""sv, k21, {}}};
constexpr Term k64[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "once"sv, k9, {}, "Floor"sv, ""sv, 24, 1},
  {kOp, "y"sv, k21, {}, "Floor"sv, ""sv, 24, 1},
  {kShared, ""sv, k21, {}}};
constexpr Term k65[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "once"sv, k9, {}, "Ceil"sv, ""sv, 24, 1},
  {kOp, "y"sv, k21, {}, "Ceil"sv, ""sv, 24, 1},
  {kShared, ""sv, k21, {}}};
constexpr Term k66[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "once"sv, k9, {}, "Round"sv, ""sv, 24, 1},
  {kOp, "y"sv, k21, {}, "Round"sv, ""sv, 24, 1},
  {kShared, ""sv, k21, {}}};
constexpr Term k67[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "once"sv, k9, {}, "Sign"sv, ""sv, 24, 1},
  {kOp, "y"sv, k21, {}, "Sign"sv, ""sv, 24, 1},
  {kShared, ""sv, k21, {}}};
constexpr int k68[] = {0, 0};
constexpr Term k69[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "and"sv, k68, {}, "And"sv, ""sv, 24, 1},
  {kOp, "or"sv, k68, {}, "Or"sv, ""sv, 24, 1},
  {kOp, "least"sv, k68, {}, "Min"sv, ""sv, 24, 1},
  {kOp, "greatest"sv, k68, {}, "Max"sv, ""sv, 24, 1},
  {kEither, "y"sv, k29, {}}};
constexpr int k70[] = {2, 4};
constexpr Term k71[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "neg"sv, k9, {}, "Neg"sv, ""sv, 24, 1},
  {kOp, "neg_neg"sv, k21, {}, "Neg"sv, ""sv, 24, 1},
  {kOp, "not"sv, k9, {}, "Not"sv, ""sv, 24, 1},
  {kOp, "not_not"sv, k54, {}, "Not"sv, ""sv, 24, 1},
  {kEither, "y"sv, k70, {}},
  {kShared, ""sv, k51, {}}};
constexpr Term k72[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "neg"sv, k21, {}, "Neg"sv, ""sv, 24, 1},
  {kOp, "y"sv, k14, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "y"sv, k18, {}, "Sub"sv, ""sv, 24, 1}};
constexpr int k73[] = {4};
constexpr Term k74[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "neg"sv, k21, {}, "Neg"sv, ""sv, 24, 1},
  {kOp, "y"sv, k14, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "y"sv, k18, {}, "Add"sv, ""sv, 24, 1}};
constexpr int k75[] = {3, 1, 2};
constexpr int k76[] = {0, 2, 1};
constexpr Term k77[] = {
  {kInput, "c"sv, {}, {}},
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "not"sv, k9, {}, "Not"sv, ""sv, 24, 1},
  {kOp, "y"sv, k75, {}, "Where"sv, ""sv, 24, 1},
  {kShared, ""sv, k54, {}},
  {kOp, "y"sv, k76, {}, "Where"sv, ""sv, 24, 1}};
constexpr int64_t k78[] = {3, 5, 6, 7, 2, 4, 12, 13};
constexpr Attribute k79[] = {{.name = "among"sv, .type = kInts, .ints = k78}};
constexpr Term k80[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "holds"sv, k18, {}, "Less"sv, ""sv, 24, 1},
  {kOp, "y"sv, k24, {}, "Not"sv, ""sv, 24, 1},
  {kType, ""sv, k9, k79},
  {kOp, "y"sv, k18, {}, "GreaterOrEqual"sv, ""sv, 24, 1}};
constexpr Term k81[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "holds"sv, k18, {}, "Greater"sv, ""sv, 24, 1},
  {kOp, "y"sv, k24, {}, "Not"sv, ""sv, 24, 1},
  {kType, ""sv, k9, k79},
  {kOp, "y"sv, k18, {}, "LessOrEqual"sv, ""sv, 24, 1}};
constexpr Term k82[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "holds"sv, k18, {}, "LessOrEqual"sv, ""sv, 24, 1},
  {kOp, "y"sv, k24, {}, "Not"sv, ""sv, 24, 1},
  {kType, ""sv, k9, k79},
  {kOp, "y"sv, k18, {}, "Greater"sv, ""sv, 24, 1}};
constexpr Term k83[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "b"sv, {}, {}},
  {kOp, "holds"sv, k18, {}, "GreaterOrEqual"sv, ""sv, 24, 1},
  {kOp, "y"sv, k24, {}, "Not"sv, ""sv, 24, 1},
  {kType, ""sv, k9, k79},
  {kOp, "y"sv, k18, {}, "Less"sv, ""sv, 24, 1}};
constexpr int k84[] = {2, 1};
constexpr int k85[] = {3, 1};
constexpr int k86[] = {0, 6};
constexpr Term k87[] = {
  {kInput, "a"sv, {}, {}},
  {kInput, "x"sv, {}, {}},
  {kConstant, "one_number"sv, {}, k13},
  {kCastLike, "one"sv, k84, {}},
  {kOp, "reciprocal"sv, k21, {}, "Reciprocal"sv, ""sv, 24, 1},
  {kOp, "quotient"sv, k85, {}, "Div"sv, ""sv, 24, 1},
  {kEither, "inverse"sv, k53, {}},
  {kOp, "y"sv, k86, {}, "Mul"sv, ""sv, 24, 1},
  {kType, ""sv, k21, k20},
  {kOp, "y"sv, k18, {}, "Div"sv, ""sv, 24, 1}};
constexpr Form k88[] = {
  {"remove-neutral-operand"sv, "zero"sv, "Removes `x + 0`, `x * 1`, `x and true`, integer `x * 0` and the like. The operand is the op's neutral element, and does not grow the shape."sv, Numerics::kExact, false, k7, 11, {}, k8, k9},
  {"remove-neutral-operand"sv, "other-zero"sv, "Float `x + 0` turns -0 into 0, so `--exact` keeps it."sv, Numerics::kSpecialValues, false, k11, 7, {}, k12, k9},
  {"remove-neutral-operand"sv, "one"sv, ""sv, Numerics::kExact, false, k16, 6, {}, k17, k9},
  {"remove-neutral-operand"sv, "power"sv, ""sv, Numerics::kExact, false, k23, 2, k15, k24, k9},
  {"remove-neutral-operand"sv, "infinity"sv, ""sv, Numerics::kExact, false, k27, 7, k28, k12, k9},
  {"remove-neutral-operand"sv, "alone"sv, ""sv, Numerics::kExact, false, k30, 5, {}, k31, k9},
  {"remove-neutral-operand"sv, "times-zero"sv, ""sv, Numerics::kExact, false, k37, 5, k38, k31, k21},
  {"remove-neutral-operand"sv, "or-true"sv, ""sv, Numerics::kExact, false, k40, 2, k41, k24, k21},
  {"remove-neutral-operand"sv, "fill-of-ones"sv, "A neutral ConstantOfShape that does grow it leaves an Expand."sv, Numerics::kExact, false, k43, 6, k12, k17, k28},
  {"remove-neutral-operand"sv, "fill-of-integer-zeros"sv, ""sv, Numerics::kExact, false, k45, 9, k46, k47, k48},
  {"remove-neutral-operand"sv, "fill-of-zeros"sv, ""sv, Numerics::kSpecialValues, false, k49, 5, k17, k31, k12},
  {"resolve-where"sv, "true"sv, "Removes a Where whose choice is known. Every element comes from one operand, which has the result's shape."sv, Numerics::kExact, false, k52, 3, k53, k54, k21},
  {"resolve-where"sv, "false"sv, ""sv, Numerics::kExact, false, k56, 3, k53, k54, k24},
  {"resolve-where"sv, "same"sv, ""sv, Numerics::kExact, false, k58, 2, k54, k24, k21},
  {"resolve-where"sv, "condition"sv, ""sv, Numerics::kExact, false, k61, 3, {}, k54, k9},
  {"remove-repeated-op"sv, "relu"sv, "Removes Relu after Relu, `Max(x, x)` and the like. The second time changes nothing."sv, Numerics::kExact, false, k62, 2, k54, k24, k21},
  {"remove-repeated-op"sv, "abs"sv, ""sv, Numerics::kExact, false, k63, 2, k54, k24, k21},
  {"remove-repeated-op"sv, "floor"sv, ""sv, Numerics::kExact, false, k64, 2, k54, k24, k21},
  {"remove-repeated-op"sv, "ceil"sv, ""sv, Numerics::kExact, false, k65, 2, k54, k24, k21},
  {"remove-repeated-op"sv, "round"sv, ""sv, Numerics::kExact, false, k66, 2, k54, k24, k21},
  {"remove-repeated-op"sv, "sign"sv, ""sv, Numerics::kExact, false, k67, 2, k54, k24, k21},
  {"remove-repeated-op"sv, "itself"sv, ""sv, Numerics::kExact, false, k69, 5, {}, k31, k9},
  {"absorb-negation"sv, "twice"sv, "Removes a Neg or Not that cancels, or that its user can do itself. Each is its own inverse."sv, Numerics::kExact, false, k71, 5, k17, k31, k9},
  {"absorb-negation"sv, "add"sv, "`a - b` is defined as `a + (-b)`."sv, Numerics::kExact, false, k72, 3, {}, k54, k73},
  {"absorb-negation"sv, "sub"sv, ""sv, Numerics::kExact, false, k74, 3, {}, k54, k73},
  {"absorb-negation"sv, "where"sv, "The opposite condition picks Where's other operand."sv, Numerics::kExact, false, k77, 4, k31, k73, k17},
  {"absorb-negation"sv, "less"sv, "Integers have no NaN, so a comparison of them has an opposite."sv, Numerics::kExact, false, k80, 3, k73, k54, k31},
  {"absorb-negation"sv, "greater"sv, ""sv, Numerics::kExact, false, k81, 3, k73, k54, k31},
  {"absorb-negation"sv, "less-or-equal"sv, ""sv, Numerics::kExact, false, k82, 3, k73, k54, k31},
  {"absorb-negation"sv, "greater-or-equal"sv, ""sv, Numerics::kExact, false, k83, 3, k73, k54, k31},
  {"divide-for-reciprocal"sv, ""sv, "Turns `a * (1 / x)` into `a / x`. For floats, that only rounds once less."sv, Numerics::kRounds, false, k87, 7, k28, k12, k47}};
constexpr Forms kForms = k88;
}
