// Made from activations.rules by compile_rules.
namespace activations_rules {
constexpr Attribute k0[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\077"sv}};
constexpr Attribute k1[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\200\077"sv}};
constexpr Attribute k2[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000@"sv}};
constexpr Attribute k3[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "\315;\177f\236\240\366\077"sv}};
constexpr Attribute k4[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "\315;\177f\236\240\346\077"sv}};
constexpr int k5[] = {1, 0};
constexpr int k6[] = {2, 0};
constexpr int k7[] = {3, 0};
constexpr int k8[] = {4, 0};
constexpr int k9[] = {5, 0};
constexpr int k10[] = {0, 9};
constexpr int k11[] = {0, 10};
constexpr int k12[] = {11, 12};
constexpr int k13[] = {13};
constexpr int k14[] = {14, 7};
constexpr int k15[] = {0, 15};
constexpr int k16[] = {0, 6};
constexpr int k17[] = {0, 8};
constexpr int k18[] = {17, 18};
constexpr int k19[] = {15, 6};
constexpr int k20[] = {15, 8};
constexpr int k21[] = {20, 21};
constexpr int k22[] = {16, 6};
constexpr int k23[] = {16, 8};
constexpr int k24[] = {19, 15};
constexpr int k25[] = {0, 22};
constexpr int k26[] = {23, 24, 25, 26};
constexpr int k27[] = {0};
constexpr int64_t k28[] = {1, 11, 10, 16};
constexpr Attribute k29[] = {{.name = "among"sv, .type = kInts, .ints = k28}};
constexpr Attribute k30[] = {{.name = "approximate"sv, .type = kString, .s = "none"sv}};
constexpr Term k31[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "half_number"sv, {}, k0},
  {kConstant, "one_number"sv, {}, k1},
  {kConstant, "two_number"sv, {}, k2},
  {kConstant, "root_number"sv, {}, k3},
  {kConstant, "inverse_root_number"sv, {}, k4},
  {kCastLike, "half"sv, k5, {}},
  {kCastLike, "one"sv, k6, {}},
  {kCastLike, "two"sv, k7, {}},
  {kCastLike, "root"sv, k8, {}},
  {kCastLike, "inverse_root"sv, k9, {}},
  {kOp, "divided"sv, k10, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "multiplied"sv, k11, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "scaled"sv, k12, {}},
  {kOp, "curve"sv, k13, {}, "Erf"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k14, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "gated"sv, k15, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "x_times_half"sv, k16, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "x_by_two"sv, k17, {}, "Div"sv, ""sv, 24, 1},
  {kEither, "half_x"sv, k18, {}},
  {kOp, "gate_times_half"sv, k19, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gate_by_two"sv, k20, {}, "Div"sv, ""sv, 24, 1},
  {kEither, "half_gate"sv, k21, {}},
  {kOp, "gated_times_half"sv, k22, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gated_by_two"sv, k23, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "gated_half_x"sv, k24, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "half_gated_x"sv, k25, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "y"sv, k26, {}},
  {kType, ""sv, k27, k29},
  {kOp, "y"sv, k27, k30, "Gelu"sv, ""sv, 24, 1}};
constexpr int k32[] = {28};
constexpr int k33[] = {27};
constexpr int k34[] = {29};
constexpr Attribute k35[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000@@"sv}};
constexpr Attribute k36[] = {{.name = "value"sv, .type = kTensor, .i = 7, .s = "\003\000\000\000\000\000\000\000"sv}};
constexpr Attribute k37[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "\367\001Hm\342\344\246\077"sv}};
constexpr Attribute k38[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "Q6\3243E\210\351\077"sv}};
constexpr Attribute k39[] = {{.name = "value"sv, .type = kTensor, .i = 11, .s = "K\213M*OD\242\077"sv}};
constexpr int k40[] = {6, 0};
constexpr int k41[] = {7, 0};
constexpr int k42[] = {8, 0};
constexpr int k43[] = {0, 0};
constexpr int k44[] = {0, 11};
constexpr int k45[] = {16, 17};
constexpr int k46[] = {12, 4, 5};
constexpr int k47[] = {0, 19};
constexpr int k48[] = {18, 0};
constexpr int k49[] = {0, 13};
constexpr int k50[] = {23, 0};
constexpr int k51[] = {18, 13};
constexpr int k52[] = {24, 25};
constexpr int k53[] = {22, 13};
constexpr int k54[] = {26, 0};
constexpr int k55[] = {23, 18};
constexpr int k56[] = {27, 28, 29};
constexpr int k57[] = {0, 30};
constexpr int k58[] = {26, 10};
constexpr int k59[] = {0, 32};
constexpr int k60[] = {31, 33};
constexpr int k61[] = {34, 14};
constexpr int k62[] = {0, 14};
constexpr int k63[] = {36, 32};
constexpr int k64[] = {32, 14};
constexpr int k65[] = {18, 15};
constexpr int k66[] = {39, 14};
constexpr int k67[] = {38, 40};
constexpr int k68[] = {0, 41};
constexpr int k69[] = {22, 15};
constexpr int k70[] = {36, 43};
constexpr int k71[] = {35, 37, 42, 44};
constexpr int k72[] = {45};
constexpr int k73[] = {46, 10};
constexpr int k74[] = {0, 47};
constexpr int k75[] = {49, 50};
constexpr int k76[] = {47, 9};
constexpr int k77[] = {47, 11};
constexpr int k78[] = {52, 53};
constexpr int k79[] = {48, 9};
constexpr int k80[] = {48, 11};
constexpr int k81[] = {51, 47};
constexpr int k82[] = {0, 54};
constexpr int k83[] = {55, 56, 57, 58};
constexpr Attribute k84[] = {{.name = "approximate"sv, .type = kString, .s = "tanh"sv}};
constexpr Term k85[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "half_number"sv, {}, k0},
  {kConstant, "one_number"sv, {}, k1},
  {kConstant, "two_number"sv, {}, k2},
  {kConstant, "three_number"sv, {}, k35},
  {kConstant, "three_integer"sv, {}, k36},
  {kConstant, "k_number"sv, {}, k37},
  {kConstant, "slope_number"sv, {}, k38},
  {kConstant, "k_slope_number"sv, {}, k39},
  {kCastLike, "half"sv, k5, {}},
  {kCastLike, "one"sv, k6, {}},
  {kCastLike, "two"sv, k7, {}},
  {kCastLike, "three"sv, k8, {}},
  {kCastLike, "k"sv, k40, {}},
  {kCastLike, "slope"sv, k41, {}},
  {kCastLike, "k_slope"sv, k42, {}},
  {kOp, "x_x"sv, k43, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "second_power"sv, k44, {}, "Pow"sv, ""sv, 24, 1},
  {kEither, "square"sv, k45, {}},
  {kEither, "exponent"sv, k46, {}},
  {kOp, "third_power"sv, k47, {}, "Pow"sv, ""sv, 24, 1},
  {kOp, "square_x"sv, k48, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "cube"sv, k21, {}},
  {kOp, "k_x"sv, k49, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "k_x_x"sv, k50, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "square_k"sv, k51, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "k_square"sv, k52, {}},
  {kOp, "cube_k"sv, k53, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "k_square_x"sv, k54, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "k_x_square"sv, k55, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "k_cube"sv, k56, {}},
  {kOp, "sum"sv, k57, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "factor"sv, k58, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "x_factor"sv, k59, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "cubic"sv, k60, {}},
  {kOp, "cubic_slope"sv, k61, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "slope_x"sv, k62, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "slope_x_factor"sv, k63, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "factor_slope"sv, k64, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "k_slope_square"sv, k65, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "steep_sum"sv, k66, {}, "Add"sv, ""sv, 24, 1},
  {kEither, "steep_factor"sv, k67, {}},
  {kOp, "x_steep_factor"sv, k68, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "k_slope_cube"sv, k69, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "spread"sv, k70, {}, "Add"sv, ""sv, 24, 1},
  {kEither, "scaled"sv, k71, {}},
  {kOp, "curve"sv, k72, {}, "Tanh"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k73, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "gated"sv, k74, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "x_times_half"sv, k10, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "x_by_two"sv, k44, {}, "Div"sv, ""sv, 24, 1},
  {kEither, "half_x"sv, k75, {}},
  {kOp, "gate_times_half"sv, k76, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gate_by_two"sv, k77, {}, "Div"sv, ""sv, 24, 1},
  {kEither, "half_gate"sv, k78, {}},
  {kOp, "gated_times_half"sv, k79, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gated_by_two"sv, k80, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "gated_half_x"sv, k81, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "half_gated_x"sv, k82, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "y"sv, k83, {}},
  {kType, ""sv, k27, k29},
  {kOp, "y"sv, k27, k84, "Gelu"sv, ""sv, 24, 1}};
constexpr int k86[] = {60};
constexpr int k87[] = {59};
constexpr int k88[] = {61};
constexpr Attribute k89[] = {{.name = "value"sv, .type = kTensor, .i = 1, .s = "\000\000\000\000"sv}};
constexpr Attribute k90[] = {{.name = "value_float"sv, .type = kFloat, .i = -1, .reference = "top"sv}};
constexpr int k91[] = {0, 2, 4};
constexpr int k92[] = {5, 4};
constexpr int64_t k93[] = {1, 10};
constexpr Attribute k94[] = {{.name = "among"sv, .type = kInts, .ints = k93}};
constexpr int k95[] = {3};
constexpr Attribute k96[] = {{.name = "min"sv, .type = kFloat, .f = 0x1.a36e2ep-14F}, {.name = "max"sv, .type = kFloat, .f = 0x1.388p+13F}, {.name = "nan"sv, .type = kInt}};
constexpr int k97[] = {9};
constexpr Attribute k98[] = {{.name = "alpha"sv, .type = kFloat, .i = 10, .reference = "slope"sv}, {.name = "beta"sv, .type = kFloat}};
constexpr Term k99[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k89},
  {kCastLike, "zero"sv, k5, {}},
  {kConstant, "top_number"sv, {}, k90},
  {kCastLike, "top"sv, k7, {}},
  {kOp, "clipped"sv, k91, {}, "Clip"sv, ""sv, 24, 1},
  {kOp, "y"sv, k92, {}, "Div"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kRange, ""sv, k95, k96, ""sv, ""sv, 0, 1},
  {kConstant, "top"sv, {}, k90},
  {kOp, "slope"sv, k97, {}, "Reciprocal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k27, k98, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k100[] = {7, 8};
constexpr int k101[] = {6};
constexpr int k102[] = {11};
constexpr Attribute k103[] = {{.name = "value_float"sv, .type = kFloat, .i = -1, .reference = "scale"sv}};
constexpr int k104[] = {5, 7};
constexpr int k105[] = {4, 7};
constexpr Attribute k106[] = {{.name = "min"sv, .type = kFloat, .f = 0x1.ffffdep-1F}, {.name = "max"sv, .type = kFloat, .f = 0x1.00001p+0F}, {.name = "nan"sv, .type = kInt}};
constexpr Attribute k107[] = {{.name = "alpha"sv, .type = kFloat, .i = 14, .reference = "slope"sv}, {.name = "beta"sv, .type = kFloat}};
constexpr Term k108[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k89},
  {kCastLike, "zero"sv, k5, {}},
  {kConstant, "top_number"sv, {}, k90},
  {kCastLike, "top"sv, k7, {}},
  {kOp, "clipped"sv, k91, {}, "Clip"sv, ""sv, 24, 1},
  {kConstant, "scale_number"sv, {}, k103},
  {kCastLike, "scale"sv, k40, {}},
  {kOp, "y"sv, k104, {}, "Mul"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kRange, ""sv, k95, k96, ""sv, ""sv, 0, 1},
  {kOp, "unit"sv, k105, {}, "Mul"sv, ""sv, 24, 1},
  {kRange, ""sv, k102, k106, ""sv, ""sv, 0, 1},
  {kConstant, "top"sv, {}, k90},
  {kOp, "slope"sv, k13, {}, "Reciprocal"sv, ""sv, 24, 1},
  {kOp, "y"sv, k27, k107, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k109[] = {9, 10, 12};
constexpr int k110[] = {8};
constexpr int k111[] = {15};
constexpr int k112[] = {0, 3, 5};
constexpr int k113[] = {1, 6};
constexpr int k114[] = {7, 5};
constexpr int k115[] = {1, 5};
constexpr int k116[] = {9, 6};
constexpr int k117[] = {8, 10};
constexpr int k118[] = {4};
constexpr int k119[] = {14};
constexpr Attribute k120[] = {{.name = "alpha"sv, .type = kFloat, .i = 15, .reference = "slope"sv}, {.name = "beta"sv, .type = kFloat}};
constexpr int k121[] = {1, 16};
constexpr Term k122[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "u"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k89},
  {kCastLike, "zero"sv, k6, {}},
  {kConstant, "top_number"sv, {}, k90},
  {kCastLike, "top"sv, k8, {}},
  {kOp, "clipped"sv, k112, {}, "Clip"sv, ""sv, 24, 1},
  {kOp, "gated"sv, k113, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gated_by_top"sv, k114, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "u_by_top"sv, k115, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "gated_last"sv, k116, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "y"sv, k117, {}},
  {kType, ""sv, k27, k94},
  {kRange, ""sv, k118, k96, ""sv, ""sv, 0, 1},
  {kConstant, "top"sv, {}, k90},
  {kOp, "slope"sv, k119, {}, "Reciprocal"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k27, k120, "HardSigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k121, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k123[] = {12, 13};
constexpr int k124[] = {17};
constexpr int k125[] = {9, 8};
constexpr int k126[] = {1, 8};
constexpr int k127[] = {11, 6};
constexpr int k128[] = {10, 12};
constexpr int k129[] = {5, 8};
constexpr int k130[] = {16};
constexpr int k131[] = {18};
constexpr Attribute k132[] = {{.name = "alpha"sv, .type = kFloat, .i = 19, .reference = "slope"sv}, {.name = "beta"sv, .type = kFloat}};
constexpr int k133[] = {1, 20};
constexpr Term k134[] = {
  {kInput, "x"sv, {}, {}},
  {kInput, "u"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k89},
  {kCastLike, "zero"sv, k6, {}},
  {kConstant, "top_number"sv, {}, k90},
  {kCastLike, "top"sv, k8, {}},
  {kOp, "clipped"sv, k112, {}, "Clip"sv, ""sv, 24, 1},
  {kConstant, "scale_number"sv, {}, k103},
  {kCastLike, "scale"sv, k41, {}},
  {kOp, "gated"sv, k113, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gated_scaled"sv, k125, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "u_scaled"sv, k126, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gated_last"sv, k127, {}, "Mul"sv, ""sv, 24, 1},
  {kEither, "y"sv, k128, {}},
  {kType, ""sv, k27, k94},
  {kRange, ""sv, k118, k96, ""sv, ""sv, 0, 1},
  {kOp, "unit"sv, k129, {}, "Mul"sv, ""sv, 24, 1},
  {kRange, ""sv, k130, k106, ""sv, ""sv, 0, 1},
  {kConstant, "top"sv, {}, k90},
  {kOp, "slope"sv, k131, {}, "Reciprocal"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k27, k132, "HardSigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k133, {}, "Mul"sv, ""sv, 24, 1}};
constexpr int k135[] = {14, 15, 17};
constexpr int k136[] = {21};
constexpr Attribute k137[] = {{.name = "value_float"sv, .type = kFloat, .i = -1, .reference = "a"sv}};
constexpr int k138[] = {7, 8, 9, 10, 11};
constexpr int k139[] = {12, 3, 4};
constexpr int k140[] = {12};
constexpr Attribute k141[] = {{.name = "alpha"sv, .type = kFloat, .f = 0x1p+0F}, {.name = "beta"sv, .type = kFloat}};
constexpr Term k142[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "zero_number"sv, {}, k89},
  {kConstant, "one_number"sv, {}, k1},
  {kCastLike, "zero"sv, k5, {}},
  {kCastLike, "one"sv, k6, {}},
  {kConstant, "a_number"sv, {}, k137},
  {kCastLike, "a"sv, k9, {}},
  {kOp, "sum"sv, k16, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "difference"sv, k16, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "rest"sv, k40, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "product"sv, k16, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "quotient"sv, k16, {}, "Div"sv, ""sv, 24, 1},
  {kEither, "line"sv, k138, {}},
  {kOp, "y"sv, k139, {}, "Clip"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kOp, "y"sv, k140, k141, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k143[] = {0, 2};
constexpr Attribute k144[] = {{.name = "alpha"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}, {.name = "beta"sv, .type = kFloat, .i = -1, .reference = "beta"sv}};
constexpr Attribute k145[] = {{.name = "value_float"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}};
constexpr Attribute k146[] = {{.name = "value_float"sv, .type = kFloat, .i = -1, .reference = "beta"sv}};
constexpr int k147[] = {6, 1};
constexpr Attribute k148[] = {{.name = "min"sv, .type = kFloat, .f = -0x1p+2F}, {.name = "max"sv, .type = kFloat, .f = 0x1p+2F}, {.name = "nan"sv, .type = kInt}};
constexpr Attribute k149[] = {{.name = "alpha"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}, {.name = "beta"sv, .type = kFloat, .i = 9, .reference = "offset"sv}};
constexpr Term k150[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "a_number"sv, {}, k137},
  {kCastLike, "a"sv, k5, {}},
  {kOp, "line"sv, k143, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "y"sv, k95, k144, "HardSigmoid"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kConstant, "alpha_number"sv, {}, k145},
  {kConstant, "beta_number"sv, {}, k146},
  {kOp, "shift"sv, k147, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "offset"sv, k100, {}, "Add"sv, ""sv, 24, 1},
  {kRange, ""sv, k97, k148, ""sv, ""sv, 0, 1},
  {kOp, "y"sv, k27, k149, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k151[] = {5, 10};
constexpr Term k152[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "a_number"sv, {}, k137},
  {kCastLike, "a"sv, k5, {}},
  {kOp, "line"sv, k143, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "y"sv, k95, k144, "HardSigmoid"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kConstant, "alpha_number"sv, {}, k145},
  {kConstant, "beta_number"sv, {}, k146},
  {kOp, "shift"sv, k147, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "offset"sv, k100, {}, "Sub"sv, ""sv, 24, 1},
  {kRange, ""sv, k97, k148, ""sv, ""sv, 0, 1},
  {kOp, "y"sv, k27, k149, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k153[] = {10};
constexpr Attribute k154[] = {{.name = "min"sv, .type = kFloat, .f = -0x1.312dp+23F}, {.name = "max"sv, .type = kFloat, .f = 0x1.312dp+23F}, {.name = "nan"sv, .type = kInt}};
constexpr Attribute k155[] = {{.name = "alpha"sv, .type = kFloat, .i = 10, .reference = "slope"sv}, {.name = "beta"sv, .type = kFloat, .i = 9, .reference = "offset"sv}};
constexpr Term k156[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "a_number"sv, {}, k137},
  {kCastLike, "a"sv, k5, {}},
  {kOp, "line"sv, k6, {}, "Sub"sv, ""sv, 24, 1},
  {kOp, "y"sv, k95, k144, "HardSigmoid"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kConstant, "alpha_number"sv, {}, k145},
  {kConstant, "beta_number"sv, {}, k146},
  {kOp, "shift"sv, k147, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "offset"sv, k100, {}, "Add"sv, ""sv, 24, 1},
  {kOp, "slope"sv, k101, {}, "Neg"sv, ""sv, 24, 1},
  {kRange, ""sv, k97, k148, ""sv, ""sv, 0, 1},
  {kRange, ""sv, k153, k154, ""sv, ""sv, 0, 1},
  {kOp, "y"sv, k27, k155, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k157[] = {5, 11, 12};
constexpr int k158[] = {7};
constexpr Attribute k159[] = {{.name = "alpha"sv, .type = kFloat, .i = 8, .reference = "slope"sv}, {.name = "beta"sv, .type = kFloat, .i = -1, .reference = "beta"sv}};
constexpr Term k160[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "a_number"sv, {}, k137},
  {kCastLike, "a"sv, k5, {}},
  {kOp, "line"sv, k143, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "y"sv, k95, k144, "HardSigmoid"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kConstant, "alpha_number"sv, {}, k145},
  {kConstant, "beta_number"sv, {}, k146},
  {kOp, "slope"sv, k147, {}, "Mul"sv, ""sv, 24, 1},
  {kRange, ""sv, k158, k148, ""sv, ""sv, 0, 1},
  {kRange, ""sv, k110, k154, ""sv, ""sv, 0, 1},
  {kOp, "y"sv, k27, k159, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr int k161[] = {5, 9, 10};
constexpr Term k162[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "a_number"sv, {}, k137},
  {kCastLike, "a"sv, k5, {}},
  {kOp, "line"sv, k143, {}, "Div"sv, ""sv, 24, 1},
  {kOp, "y"sv, k95, k144, "HardSigmoid"sv, ""sv, 24, 1},
  {kType, ""sv, k27, k94},
  {kConstant, "alpha_number"sv, {}, k145},
  {kConstant, "beta_number"sv, {}, k146},
  {kOp, "slope"sv, k147, {}, "Div"sv, ""sv, 24, 1},
  {kRange, ""sv, k158, k148, ""sv, ""sv, 0, 1},
  {kRange, ""sv, k110, k154, ""sv, ""sv, 0, 1},
  {kOp, "y"sv, k27, k159, "HardSigmoid"sv, ""sv, 24, 1}};
constexpr Attribute k163[] = {{.name = "alpha"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}, {.name = "beta"sv, .type = kFloat, .f = 0x1p-1F}};
constexpr int k164[] = {0, 1};
constexpr Attribute k165[] = {{.name = "min"sv, .type = kFloat, .f = 0x1.55553ep-3F}, {.name = "max"sv, .type = kFloat, .f = 0x1.555568p-3F}, {.name = "nan"sv, .type = kInt}};
constexpr Term k166[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "gate"sv, k27, k163, "HardSigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k164, {}, "Mul"sv, ""sv, 24, 1},
  {kConstant, "sixth"sv, {}, k145},
  {kRange, ""sv, k95, k165, ""sv, ""sv, 0, 1},
  {kOp, "y"sv, k27, {}, "HardSwish"sv, ""sv, 24, 1}};
constexpr int k167[] = {2};
constexpr int k168[] = {5};
constexpr int k169[] = {1};
constexpr Term k170[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "soft"sv, k27, {}, "Softplus"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k169, {}, "Tanh"sv, ""sv, 24, 1},
  {kOp, "y"sv, k143, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "y"sv, k27, {}, "Mish"sv, ""sv, 24, 1}};
constexpr Term k171[] = {
  {kInput, "x"sv, {}, {}},
  {kOp, "gate"sv, k27, {}, "Sigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k164, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "y"sv, k27, {}, "Swish"sv, ""sv, 24, 1}};
constexpr int k172[] = {0, 4};
constexpr Attribute k173[] = {{.name = "alpha"sv, .type = kFloat, .i = -1, .reference = "alpha"sv}};
constexpr Term k174[] = {
  {kInput, "x"sv, {}, {}},
  {kConstant, "alpha_number"sv, {}, k145},
  {kCastLike, "alpha"sv, k5, {}},
  {kOp, "scaled"sv, k143, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "gate"sv, k95, {}, "Sigmoid"sv, ""sv, 24, 1},
  {kOp, "y"sv, k172, {}, "Mul"sv, ""sv, 24, 1},
  {kOp, "y"sv, k27, k173, "Swish"sv, ""sv, 24, 1}};
constexpr Form k175[] = {
  {"fuse-gelu"sv, "erf"sv, "Makes Gelu of its formula with Erf or Tanh, from opset 20. These are the formulas that define it."sv, Numerics::kRounds, false, k31, 27, k32, k33, k34},
  {"fuse-gelu"sv, "tanh"sv, ""sv, Numerics::kRounds, false, k85, 59, k86, k87, k88},
  {"fuse-hardsigmoid"sv, "divided"sv, "Makes HardSigmoid of `Clip(a * x + b, 0, c) / c`. For `c > 0`, that is `Clip(a / c * x + b / c, 0, 1)`."sv, Numerics::kRounds, false, k99, 6, k100, k101, k102},
  {"fuse-hardsigmoid"sv, "scaled"sv, ""sv, Numerics::kRounds, false, k108, 8, k109, k110, k111},
  {"fuse-hardsigmoid"sv, "divided-gate"sv, ""sv, Numerics::kRounds, false, k122, 11, k123, k102, k124},
  {"fuse-hardsigmoid"sv, "scaled-gate"sv, ""sv, Numerics::kRounds, false, k134, 13, k135, k13, k136},
  {"fuse-hardsigmoid"sv, "unit"sv, ""sv, Numerics::kRounds, false, k142, 13, k119, k13, k111},
  {"fuse-hardsigmoid"sv, "add"sv, "A large offset stays outside, since it would round differently."sv, Numerics::kRounds, false, k150, 4, k151, k118, k102},
  {"fuse-hardsigmoid"sv, "sub"sv, ""sv, Numerics::kRounds, false, k152, 4, k151, k118, k102},
  {"fuse-hardsigmoid"sv, "rest"sv, ""sv, Numerics::kRounds, false, k156, 4, k157, k118, k13},
  {"fuse-hardsigmoid"sv, "mul"sv, ""sv, Numerics::kRounds, false, k160, 4, k161, k118, k102},
  {"fuse-hardsigmoid"sv, "div"sv, ""sv, Numerics::kRounds, false, k162, 4, k161, k118, k102},
  {"fuse-hardswish"sv, ""sv, "Makes HardSwish of `x * HardSigmoid(x)`, from opset 14. With `alpha` 1/6 and `beta` 1/2, that is the formula that defines it."sv, Numerics::kRounds, false, k166, 2, k118, k167, k168},
  {"fuse-mish"sv, ""sv, "Makes Mish of `x * Tanh(Softplus(x))`, from opset 18. That is the formula that defines it."sv, Numerics::kRounds, false, k170, 3, {}, k95, k118},
  {"fuse-swish"sv, "plain"sv, "Makes Swish of `x * Sigmoid(alpha * x)`, from opset 24. That is the formula that defines it."sv, Numerics::kRounds, false, k171, 2, {}, k167, k95},
  {"fuse-swish"sv, "scaled"sv, ""sv, Numerics::kRounds, false, k174, 5, {}, k168, k101}};
constexpr Forms kForms = k175;
}
