// Writes ONNX files for tests, without the reader's code.
#ifndef TESTS_UNIT_SUPPORT_ONNX_FILES_H
#define TESTS_UNIT_SUPPORT_ONNX_FILES_H

#include "server/formats/format.h"

// Encodes protobuf fields that are written as a number and a value: 1:-5 is a varint, 2f0.5 a float, 3d0.5 a
// double, 4'text' a string, 5#00ff bytes, and 6{ ... } a message. The number 0 leaves the tag out, as in a
// packed field.
byte_span protobuf_of(td_context *context, const char *text);

// clang-format off
#define MODEL(opset, graph) "1:8 7{" graph "} 8{2:" #opset "} "
#define FUNCTION(name, body) "25{1'" name "' 10'local' " body "} "

// The parts of a graph. A dtype is ONNX's number: 1 is float32, 7 is int64 and 9 is bool.
#define NODE(type, rest) "1{4'" type "' " rest "} "
#define INPUT(name, dtype) "11{1'" name "' 2{1{1:" #dtype "}}} "
#define SHAPED_INPUT(name, dtype, sizes) "11{1'" name "' 2{1{1:" #dtype " 2{" sizes "}}}} "
#define OUTPUT(name) "12{1'" name "'} "
#define INITIALIZER(name, tensor) "5{8'" name "' " tensor "} "
#define X_TO_Y(dtype) INPUT("x", dtype) OUTPUT("y")

// The parts of a function.
#define INNER_NODE(type, rest) "7{4'" type "' " rest "} "
#define A_TO_B "4'a' 5'b' "

// The parts of a node.
#define IN(name) "1'" name "' "
#define OUT(name) "2'" name "' "
#define LOCAL "7'local' "
#define INT(name, value) "5{1'" name "' 20:2 3:" #value "} "
#define FLOAT(name, value) "5{1'" name "' 20:1 2f" #value "} "
#define ATTRIBUTE(name, type, value) "5{1'" name "' 20:" #type " " value "} "
#define BRANCHES(yes, no) ATTRIBUTE("then_branch", 5, "6{" yes "}") ATTRIBUTE("else_branch", 5, "6{" no "}")
// clang-format on

typedef struct {
    const char *model;
    // A JSON body.
    const char *request;
    // A part of the JSON reply, or the error's code and then, after a space, a part of its message.
    const char *expected;
} onnx_example;

// They end in an empty one.
extern const onnx_example onnx_examples[];

#endif
