// An op is a descriptor and one function. The descriptor feeds binding, errors and every description.
#ifndef TENSORD_OP_H
#define TENSORD_OP_H

#include "tensord/tensor.h"

// Enough for two numbers an axis.
#define TD_MAX_INTEGERS (2 * TD_MAX_RANK)
#define TD_MAX_VALUES 4096

// Numbers that are still text, so that they are read once, straight into the dtype that the op needs. Or
// pixels that are still in their files.
typedef struct td_literal td_literal;
struct td_literal {
    // A value that `dtype` cannot hold is TD_INVALID_ARGUMENT, with `name` and the position. Bad syntax in
    // a long text is found only here, and is TD_MALFORMED_BODY.
    bool (*read)(td_context *context, const td_literal *literal, const char *name, td_dtype dtype,
                 td_tensor *tensor);
    // The image files as strings, or NULL for text. Pixels are typed: they are uint8.
    const td_tensor *files;
};

// Something with a name, on its way into or out of an op.
typedef struct {
    const char *name;
    // With `literal`, it gives the shape and the dtype that the text suggests, and has no data.
    td_tensor tensor;
    const td_literal *literal;
    // Text in place of a tensor.
    const char *word;
    // It came in a file or as a tensor object, so alone it may fill the first argument under any name.
    bool pipeable;
    // Its tensor holds numbers that came untyped and were only moved, so they still bind as a literal does.
    bool untyped;
} td_value;

// The image files from which the value's pixels are yet to be read, or NULL.
static inline const td_tensor *td_value_files(const td_value *value) {
    return value->literal ? value->literal->files : NULL;
}

static inline bool td_value_is_untyped(const td_value *value) {
    return value->literal ? !value->literal->files : value->untyped;
}

typedef struct {
    td_value *items;
    size_t count;
    size_t capacity;
} td_values;

// Appends a zeroed value that borrows `name`. Earlier pointers into the list become invalid.
TD_CHECKED td_value *td_values_add(td_context *context, td_values *values, const char *name);
td_value *td_values_find(const td_values *values, const char *name);

// The value as a tensor of its own dtype.
TD_CHECKED bool td_value_read(td_context *context, const td_value *value, td_tensor *tensor);

static inline bool td_value_is_filled(const td_value *value) {
    return value->tensor.data || value->literal || value->word;
}

// What an argument is, and the fields of td_argument that hold it. A lone number is a list of one.
typedef enum {
    TD_TENSOR,   // .tensor
    TD_TENSORS,  // .values: x0, x1, ..., at least one, each with its tensor; the name is "x"
    TD_INTEGER,  // .integer
    TD_LIST,     // .list and .length: integers, at most TD_MAX_INTEGERS unless `is_long`
    TD_REAL,     // .real
    TD_REALS,    // .reals and .length, with the same limit
    TD_BOOLEAN,  // .integer: 0 or 1
    TD_WORD,     // .integer: the index in `words`
    TD_DTYPE,    // .integer: a td_dtype
    TD_ANYTHING, // .values: every value of the request, each with its tensor
    TD_UNBOUND,  // .value: as it came, for an op that passes it on
} td_kind;

// How a tensor argument gets its dtype.
typedef enum {
    // Its own.
    TD_OWN_DTYPE,
    // One dtype for all such arguments. Typed ones must agree; untyped ones follow them or promote together.
    TD_SHARED_DTYPE,
    // The shared dtype, by td_tensor_convert, without a say in it: fill values and bounds.
    TD_FOLLOWS_DTYPE,
    // int64, from any integer dtype.
    TD_INDEX_DTYPE,
} td_typing;

// One axis of a declared shape: a number, a name that means one size throughout a call, or any size.
typedef struct {
    // TD_ANY_SIZE unless it is a number.
    int64_t size;
    const char *name;
} td_declared_size;
#define TD_ANY_SIZE (-1)

typedef struct {
    int rank;
    const td_declared_size *sizes;
} td_declared_shape;

typedef struct td_parameter {
    const char *name;
    td_kind kind;
    td_typing typing;
    // What a TD_OWN_DTYPE or TD_SHARED_DTYPE tensor, a TD_DTYPE or a pipeline's argument may be; read it with
    // td_parameter_dtypes. An untyped tensor whose own dtype is not among them is int64 if it may be, else
    // the last of them.
    td_dtype_set dtypes;
    bool optional;
    // For a TD_TENSOR that is a list: a lone number, a column and a row get rank 1.
    bool is_list;
    // For a TD_LIST or TD_REALS whose length has nothing to do with the number of axes.
    bool is_long;
    // It takes pixels, or image files as strings. An image that came as a body or a part reaches it
    // undecoded. For a pipeline's argument this is the dtype `image`, and `dtypes` is uint8.
    bool takes_images;
    // The default as JSON, for descriptions. It makes the argument optional. The binder applies it for
    // TD_INTEGER, TD_REAL, TD_BOOLEAN, TD_WORD and TD_DTYPE; for other kinds the op does.
    const char *fallback;
    // For TD_WORD, ending in NULL.
    const char *const *words;
    const char *summary;
    // For a pipeline's argument: the shape in its signature, and the first op's parameter that it feeds.
    // Either may be NULL.
    const td_declared_shape *shape;
    const struct td_parameter *feeds;
} td_parameter;

// An op takes strings only where it says so, as with TD_ALL_DTYPES. A pipeline leaves that to its steps.
static inline td_dtype_set td_parameter_dtypes(const td_parameter *parameter) {
    if (parameter->dtypes) {
        return parameter->dtypes;
    }
    return parameter->kind == TD_UNBOUND ? TD_ALL_DTYPES : TD_NUMERIC;
}

typedef struct {
    bool present;
    // What errors call it: the parameter's name, or the pipeline's name for what feeds it.
    const char *name;
    int64_t integer;
    double real;
    int length;
    const int64_t *list;
    const double *reals;
    td_values values;
    const td_value *value;
    // Last, so that a copy can end with the axes that are in use.
    td_tensor tensor;
} td_argument;

typedef struct {
    const char *name;
    const char *summary;
    // The dtypes that it can have. With 0 it has the dtype of the argument `like`, or the one that this
    // argument names. `like` is the first argument where it is NULL.
    td_dtype_set dtypes;
    const char *like;
    // The shape in a pipeline's signature, or NULL.
    const td_declared_shape *shape;
} td_result;

typedef enum {
    // Untyped numbers with a point or an exponent are refused beside an integer tensor.
    TD_ARITHMETIC = 1,
    // Untyped TD_SHARED_DTYPE operands are float64 unless a typed one stands beside them.
    TD_PREFERS_FLOAT = 2,
    // Its result binds as numbers written in a request do.
    TD_GIVES_UNTYPED = 4,
    // As with TD_ARITHMETIC, the error for an operand that the shared dtype cannot hold points to cast.
    // And TD_FOLLOWS_DTYPE arguments have a say while all before them are untyped.
    TD_COMPARES = 8,
    // The result named `values`, or else the first, holds elements of the tensor arguments that share a dtype
    // or may have any. It stays untyped if they all are. With TD_ANYTHING, each result follows its own value.
    TD_MOVES = 16,
    // No address, size, loop or check depends on the elements of its first argument, or of those that share a
    // dtype. They may then lie in shared memory, and change while it runs.
    TD_READS_IN_PLACE = 32,
    // The only tensor that it makes is its one result. Nothing depends on what it reads back from that, and
    // it
    // stores nothing there but its arguments' elements, even for a moment. That may then be shared memory.
    TD_WRITES_IN_PLACE = 64,
} td_op_flag;

typedef struct td_op td_op;

// One use of an op, with its arguments bound, in the order of its parameters.
typedef struct {
    const td_op *op;
    const td_argument *arguments;
    size_t result_count;
} td_node;

// `results` starts zeroed, and one whose data stays NULL is left out. A result may be a view of an argument.
// All that is allocated and not returned is freed. An error gets the op's name put before it, and an
// argument's name in backticks, as in "`x` has rank 2", becomes the name by which the caller knows that
// argument.
typedef bool td_run_fn(td_context *context, const td_node *node, td_tensor *results);

struct td_op {
    const char *name;
    const char *summary;
    // Both end in an entry with no name.
    const td_parameter *parameters;
    const td_result *results;
    unsigned flags;
    // A JSON request, and its exact reply without the final newline. The tests post it.
    const char *example_request;
    const char *example_reply;
    // A pipeline's steps as JSON, for descriptions. NULL for a built-in op.
    const char *steps;
    td_run_fn *run;
    // The op's own, for a `run` that serves several ops.
    const void *data;
    // For an op whose results depend on its arguments, where `results` then describes them all in one entry.
    // It adds their names, which must outlive its scope. In a graph it runs before any call, and finds only
    // constant attributes bound.
    bool (*name_results)(td_context *context, const td_argument *arguments, td_values *names);
};

typedef struct {
    const char *title;
    // It ends in NULL.
    const td_op *const *ops;
} td_family;

// The built-in ops, by family and as one list. Both are in the manual's order, and end in NULL.
extern const td_family *const td_families[];
extern const td_op *const *const td_ops;

const td_op *td_op_find(const char *name);
size_t td_op_parameter_count(const td_op *op);
size_t td_op_result_count(const td_op *op);

// The parameter that takes a value of this name, or NULL.
const td_parameter *td_op_parameter(const td_op *op, const char *name);

// The argument that settles the result's dtype, or NULL where its `dtypes` say all that is known.
const td_parameter *td_result_source(const td_op *op, const td_result *result);

// The name under which a lone tensor enters the op.
const char *td_op_first_name(const td_op *op);

// Binds `inputs`, runs the op, and appends its results. Each result's buffer is retained for the caller.
TD_CHECKED bool td_op_call(td_context *context, const td_op *op, const td_values *inputs, td_values *results);

#endif
