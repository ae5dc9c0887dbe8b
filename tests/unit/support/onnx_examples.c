// Small graphs with their outcomes, for the unit tests and as the fuzzer's seeds.
#include "tests/unit/support/onnx_files.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are strings that are joined.
#define GIVING(tensor) MODEL(21, INITIALIZER("y", tensor) OUTPUT("y"))
#define CONSTANT(attribute) MODEL(21, NODE("Constant", OUT("y") attribute) OUTPUT("y"))
#define UNARY(opset, type, dtype, rest) MODEL(opset, NODE(type, IN("x") OUT("y") rest) X_TO_Y(dtype))
#define WITH(opset, type, dtype, tensor, rest) \
    MODEL(opset, NODE(type, IN("x") IN("c") OUT("y") rest) INITIALIZER("c", tensor) X_TO_Y(dtype))
// NOLINTEND(bugprone-macro-parentheses)
#define GIVES(dtype, shape, data) "{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data\":" data "}"
#define PAIR "1{2'n'} 1{1:2}"

#define SCALE FUNCTION("Scale", A_TO_B "11{1'By' 20:1 2f10} " \
    INNER_NODE("Constant", OUT("k") ATTRIBUTE("value_float", 1, "21'By'")) INNER_NODE("Mul", IN("a") IN("k") OUT("b")))
#define CHOICE MODEL(16, INPUT("p", 9) INPUT("q", 9) X_TO_Y(7) INITIALIZER("ten", "2:7 7:10") \
    NODE("Neg", IN("x") OUT("minus")) \
    NODE("If", IN("p") OUT("unused") OUT("y") BRANCHES( \
        NODE("Div", IN("ten") IN("x") OUT("t")) OUTPUT("x") OUTPUT("t"), \
        NODE("If", IN("q") OUT("t") BRANCHES(OUTPUT("minus"), OUTPUT("ten"))) OUTPUT("x") OUTPUT("t"))))

const onnx_example onnx_examples[] = {
    // The encodings of a tensor.
    {GIVING("1:2 2:1 9#0000803f00000040"), "{}", GIVES("float32", "[2]", "[1.0,2.0]")},
    {GIVING("1{0:1 0:3} 2:1 4{0f1 0f2} 4f3"), "{}", GIVES("float32", "[1,3]", "[[1.0,2.0,3.0]]")},
    {GIVING("1:2 2:11 10{0d0.1} 10{0d-2}"), "{}", GIVES("float64", "[2]", "[0.1,-2.0]")},
    {GIVING("1:3 2:3 5{0:-128 0:127} 5:-1"), "{}", GIVES("int8", "[3]", "[-128,127,-1]")},
    {GIVING("2:7 7:-5"), "{}", GIVES("int64", "[]", "-5")},
    {GIVING("2:12 11:4294967295"), "{}", GIVES("uint32", "[]", "4294967295")},
    {GIVING("2:13 11:18446744073709551615"), "{}", GIVES("uint64", "[]", "18446744073709551615")},
    {GIVING("2:10 5:15872"), "{}", GIVES("float16", "[]", "1.5")},
    {GIVING("2:16 5:16320"), "{}", GIVES("bfloat16", "[]", "1.5")},
    {WITH(13, "Equal", 9, "1:3 2:9 9#0001ff", ""), "{\"x\":true}", "[false,true,true]"},
    {GIVING("1:2 2:8 6'tea' 6''"), "{}", GIVES("string", "[2]", "[\"tea\",\"\"]")},
    {GIVING("1:0 1:3 2:1"), "{}", GIVES("float32", "[0,3]", "[]")},
    {MODEL(21, "15{3:2 3:2 1{8'y' 1:2 2:6 5:7 5:8} 2{1:2 2:7 7:1 7:2}}" OUTPUT("y")), "{}", "[[0,7],[8,0]]"},
    {CONSTANT(ATTRIBUTE("sparse_value", 11, "22{3:2 3:2 1{1:1 2:6 5:7} 2{1:1 1:2 2:7 7:1 7:0}}")), "{}", "[[0,0],[7,0]]"},
    {CONSTANT(ATTRIBUTE("value_ints", 7, "8{0:4 0:-5}")), "{}", GIVES("int64", "[2]", "[4,-5]")},
    {CONSTANT(ATTRIBUTE("value_int", 2, "")), "{}", GIVES("int64", "[]", "0")},
    {CONSTANT(ATTRIBUTE("value_floats", 6, "7f0.5")), "{}", GIVES("float32", "[1]", "[0.5]")},
    {CONSTANT(ATTRIBUTE("value_string", 3, "4'a'")), "{}", GIVES("string", "[]", "\"a\"")},
    {CONSTANT(ATTRIBUTE("value_strings", 8, "9'a' 9'b'")), "{}", "[\"a\",\"b\"]"},
    {GIVING("1:3 2:1 4f1"), "{}", "malformed_body at byte 6: a tensor of shape [3] holds 1 elements"},
    {GIVING("1:1000000000000 2:1 9#00"), "{}", "malformed_body needs 4000000000000 bytes, but has 1"},
    {GIVING("1:-1 2:1"), "{}", "invalid_argument the tensor \"y\""},
    {GIVING("1:1 2:1 4#000000"), "{}", "malformed_body ends within a number"},
    {GIVING("2:1 14:1 13{1'location' 2'weights.bin'}"), "{}", "invalid_argument only a graph of the folder"},

    // Signatures.
    {MODEL(13, SHAPED_INPUT("x", 6, PAIR) SHAPED_INPUT("c", 6, PAIR) NODE("Add", IN("x") IN("c") OUT("y"))
               "12{1'y' 2{1{1:6 2{1{1:9}}}}}" OUTPUT("y")),
     "{\"x\":[[1,2],[3,4]],\"c\":[[1,1]]}", "{\"y\":" GIVES("int32", "[2,2]", "[[2,3],[4,5]]") "}"},
    {MODEL(13, SHAPED_INPUT("x", 6, PAIR) OUTPUT("x")), "[[1,2,3]]", "invalid_argument x must be int32 [n,2]"},
    {MODEL(13, SHAPED_INPUT("x", 6, "1{1:-1} 1{}") OUTPUT("x")), "[[1,2,3]]", "[[1,2,3]]"},
    {MODEL(13, SHAPED_INPUT("x", 6, "") OUTPUT("x")), "[1,2]", "[1,2]"},
    {UNARY(13, "Abs", 6, ""), "{\"dtype\":\"int8\",\"data\":1}", "invalid_argument x must be int32, but is int8"},
    {MODEL(13, X_TO_Y(7) INITIALIZER("x", "2:7 7:3") NODE("Neg", IN("x") OUT("y"))), "{}", "-3"},
    {MODEL(13, X_TO_Y(7) INITIALIZER("x", "2:7 7:3") NODE("Neg", IN("x") OUT("y"))), "{\"x\":4}", "-4"},
    {MODEL(13, "11{1#ff} 12{1#ff}"), "{}", "invalid_argument bytes of UTF-8"},
    {MODEL(13, INPUT("x", 1)), "{}", "invalid_argument the graph has no outputs"},

    // The order of nodes, and what is unsupported or wrong.
    {MODEL(13, NODE("Neg", IN("t") OUT("y")) NODE("Conv", IN("nothing") OUT("u")) NODE("Abs", IN("x") OUT("t"))
               X_TO_Y(7)), "[-1,2]", "[-1,-2]"},
    {MODEL(6, NODE("Conv", IN("x") IN("w") OUT("a")) NODE("Conv", IN("a") OUT("b")) NODE("Gelu", IN("b") OUT("c") "7'com.microsoft'")
              NODE("Add", IN("c") IN("c") OUT("y")) INITIALIZER("w", "2:22") X_TO_Y(17)), "{}",
     "unsupported_format ops: com.microsoft.Gelu, Conv; unsupported dtypes: float8e4m3fn, int4; unsupported opsets: 6 (Add needs 7)"},
    {UNARY(27, "Abs", 1, ""), "{}", "unsupported_format opsets: 27 (the newest is 26)"},
    {UNARY(6, "Abs", 7, ""), "-1", GIVES("int64", "[]", "1")},
    {UNARY(13, "Cast", 1, INT("to", 8)), "{}", "unsupported_format ops: Cast to string"},
    {UNARY(13, "Cast", 8, INT("to", 1)), "{}", "unsupported_format dtypes: string for Cast"},
    {MODEL(13, "11{1'x' 2{4{}}}" OUTPUT("x")), "{}", "unsupported_format dtypes: sequence"},
    {MODEL(13, OUTPUT("y")), "{}", "malformed_body nothing defines the value \"y\""},
    {MODEL(13, NODE("Abs", IN("y") OUT("y")) OUTPUT("y")), "{}", "malformed_body \"y\" depends on itself"},
    {MODEL(13, NODE("Abs", IN("x") OUT("x")) INPUT("x", 1) OUTPUT("x")), "{}", "malformed_body \"x\" is defined twice"},
    {UNARY(13, "Abs", 1, IN("x")), "{}", "invalid_argument step \"y\": Abs does not take 2 inputs"},
    {UNARY(13, "Abs", 1, OUT("z")), "{}", "invalid_argument Abs does not give 2 outputs"},
    {UNARY(13, "Identity", 1, INT("axis", 1)), "{}", "invalid_argument does not take the attribute axis"},
    {UNARY(13, "Sum", 1, IN("") IN("x")), "{}", "invalid_argument missing argument"},
    {"1:8 7:1", "{}", "malformed_body at byte 2: field 7 has the wrong wire type"},

    // Meanings that depend on the opset, or differ from those of tensord's ops.
    {UNARY(11, "Softmax", 1, ""), "[[[0,0],[0,0]]]", "[[[0.25,0.25],[0.25,0.25]]]"},
    {UNARY(13, "Softmax", 1, ""), "[[[0,0],[0,0]]]", "[[[0.5,0.5],[0.5,0.5]]]"},
    {UNARY(9, "Clip", 10, FLOAT("min", 0.5)), "[0,3]", GIVES("float16", "[2]", "[0.5,3.0]")},
    {UNARY(9, "Pad", 11, FLOAT("value", 7) ATTRIBUTE("pads", 7, "8:1 8:0")), "[1]", "[7.0,1.0]"},
    {UNARY(9, "Slice", 7, ATTRIBUTE("starts", 7, "8:1") ATTRIBUTE("ends", 7, "8:-1")), "[1,2,3]", "[2]"},
    {MODEL(11, NODE("Split", IN("x") OUT("") OUT("y")) X_TO_Y(7)), "[1,2,3,4]", "[3,4]"},
    {MODEL(9, NODE("TopK", IN("x") OUT("v") OUT("y") INT("k", 1)) X_TO_Y(1)), "[1,5,3]", GIVES("int64", "[1]", "[1]")},
    {UNARY(11, "ReduceSum", 2, ""), "[200,100]", GIVES("uint8", "[1]", "[44]")},
    {UNARY(13, "ReduceL2", 6, ""), "[3,4,1]", GIVES("int32", "[1]", "[5]")},
    {UNARY(13, "NonZero", 9, ""), "[[0,1],[1,1]]", GIVES("int64", "[2,3]", "[[0,1,1],[1,0,1]]")},
    {WITH(13, "Gather", 7, "2:6 5:-1", ""), "[4,5]", GIVES("int64", "[]", "5")},
    {MODEL(9, NODE("OneHot", IN("x") IN("d") IN("v") OUT("y")) INITIALIZER("d", "2:7 7:2")
              INITIALIZER("v", "1:2 2:7 7:0 7:1") X_TO_Y(7)), "[-1,1]", "[[0,0],[0,1]]"},
    {WITH(10, "Resize", 1, "1:2 2:1 4f2 4f0.6", ""), "[[1,2,3,4]]", "[[1.0,3.0],[1.0,3.0]]"},
    {WITH(9, "Upsample", 1, "1:1 2:1 4f1.5", ""), "[1,2]", "[1.0,1.0,2.0]"},
    {WITH(11, "NonMaxSuppression", 1, "1:1 1:1 1:1 2:1 4f1", ""), "[[[0,0,1,1]]]", GIVES("int64", "[0,3]", "[]")},

    // Ops that are made of others, where the dtype is known only in the call.
    {MODEL(15, NODE("CastLike", IN("c") IN("x") OUT("y")) INITIALIZER("c", "2:1 4f2.5") X_TO_Y(0)),
     "{\"dtype\":\"int8\",\"data\":0}", GIVES("int8", "[]", "2")},
    {UNARY(9, "EyeLike", 0, INT("k", 1)), "{\"dtype\":\"uint8\",\"data\":[[9,9],[9,9]]}", GIVES("uint8", "[2,2]", "[[0,1],[0,0]]")},
    {UNARY(13, "Flatten", 0, INT("axis", -1)), "[[[1],[2]]]", "[[1],[2]]"},
    {UNARY(13, "Flatten", 0, INT("axis", 2)), "[1]", "invalid_argument axis is 2, but x has rank 1"},
    {UNARY(13, "Size", 0, ""), "7", GIVES("int64", "[]", "1")},
    {UNARY(13, "Mean", 0, IN("x") IN("x")), "{\"dtype\":\"float16\",\"data\":2}", GIVES("float16", "[]", "2.0")},
    {UNARY(13, "Gemm", 6, IN("x") IN("x") FLOAT("alpha", 2) INT("transA", 1)), "[[1,2],[0,1]]", "[[3,6],[4,11]]"},
    {UNARY(13, "GlobalMaxPool", 0, ""), "[[[1,4],[3,2]]]", "[[[4],[3]]]"},
    {WITH(18, "CenterCropPad", 0, "1:2 2:6 5:2 5:2", ""), "[[1,2,3,4,5]]", "[[2,3],[0,0]]"},

    // Branches.
    {CHOICE, "{\"p\":true,\"q\":true,\"x\":5}", GIVES("int64", "[]", "2")},
    {CHOICE, "{\"p\":false,\"q\":true,\"x\":5}", GIVES("int64", "[]", "-5")},
    {CHOICE, "{\"p\":[false],\"q\":false,\"x\":0}", GIVES("int64", "[]", "10")},
    {CHOICE, "{\"p\":true,\"q\":false,\"x\":0}", "invalid_argument if: step \"t\": div"},
    {CHOICE, "{\"p\":[],\"q\":false,\"x\":0}", "invalid_argument p has shape [0] but must have one element"},
    {MODEL(16, INITIALIZER("p", "2:9 5:1") INITIALIZER("c", "2:7 7:3") OUTPUT("y") NODE("Neg", IN("c") OUT("d"))
               NODE("If", IN("p") OUT("y") BRANCHES(OUTPUT("d"), OUTPUT("c")))), "{}", "-3"},
    {UNARY(16, "If", 9, BRANCHES(OUTPUT("x"), "")), "{}", "malformed_body else_branch, with no inputs and 1 outputs"},

    // Functions.
    {UNARY(18, "Scale", 1, LOCAL) SCALE, "2", "20.0"},
    {UNARY(18, "Scale", 1, LOCAL FLOAT("By", 3)) SCALE, "2", "6.0"},
    {UNARY(18, "Outer", 1, LOCAL FLOAT("f", 4)) SCALE
     FUNCTION("Outer", A_TO_B INNER_NODE("Scale", LOCAL IN("a") OUT("t") ATTRIBUTE("By", 1, "21'f'"))
                              INNER_NODE("Scale", LOCAL IN("t") OUT("b") ATTRIBUTE("By", 1, "21'absent'"))), "2", "80.0"},
    {UNARY(18, "F", 1, LOCAL) FUNCTION("F", A_TO_B "9{2:11}" INNER_NODE("Softmax", IN("a") OUT("b") INT("axis", 0))),
     "[[0,0]]", "[[0.5,0.5]]"},
    {UNARY(18, "F", 7, LOCAL "8'other'") FUNCTION("F", A_TO_B INNER_NODE("Abs", IN("a") OUT("b")))
     FUNCTION("F", A_TO_B "13'other' 4'low' 5'c'" INNER_NODE("Clip", IN("n") IN("low") OUT("b"))
                   INNER_NODE("Neg", IN("a") OUT("n")) INNER_NODE("Div", IN("a") IN("low") OUT("c"))), "2", "-2"},
    {UNARY(18, "F", 1, LOCAL) FUNCTION("F", A_TO_B INNER_NODE("F", LOCAL IN("a") OUT("b"))), "{}",
     "invalid_argument the function \"F\" calls itself"},
    {UNARY(18, "Scale", 1, LOCAL IN("x")) SCALE, "{}", "invalid_argument but is called with 2 and 1"},
    {0},
};
// clang-format on
