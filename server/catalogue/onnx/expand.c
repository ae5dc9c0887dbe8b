// Walks a linked body. A call of a function becomes the steps of its body, and a branch a graph of its own.
#include "server/catalogue/onnx/reader.h"

#define LABEL_BYTES 64

typedef struct onnx_call {
    const onnx_body *function;
    const onnx_use *use;
} onnx_call;

static bool expand_needed(const onnx_frame *frame);

static bool charge(onnx_reader *reader, size_t nodes, size_t connections) {
    reader->nodes += nodes;
    reader->connections += connections;
    bool has_too_many_nodes = reader->nodes > ONNX_MAX_NODES;
    if (has_too_many_nodes || reader->connections > ONNX_MAX_CONNECTIONS) {
        return td_invalid(reader->context, "the graph has more than %d %s, counting a function at each call",
                          has_too_many_nodes ? ONNX_MAX_NODES : ONNX_MAX_CONNECTIONS,
                          has_too_many_nodes ? "nodes" : "values, inputs, outputs and attributes");
    }
    return td_keep_going(reader->context);
}

bool onnx_open_frame(onnx_frame *frame) {
    const onnx_body *body = frame->body;
    size_t slots = body->slot_count + 1;
    if (!charge(frame->reader, body->order.count, body->slot_count + body->outputs.count)) {
        return false;
    }
    frame->values = td_allocate_zeroed(frame->reader->context, slots, sizeof(td_id) + sizeof(bool));
    frame->is_needed = frame->values ? (bool *)(frame->values + slots) : NULL;
    return frame->values != NULL;
}

// An initializer becomes a constant at its first use. The value is 0 where it is absent.
static bool find_value(const onnx_frame *frame, const onnx_name *name, td_id *value) {
    td_id *known = &frame->values[name->slot];
    if (!*known && name->initializer) {
        const td_value *constant = onnx_tensor_value(frame->reader, name->initializer);
        *known = constant ? td_graph_add_constant(frame->reader->context, frame->graph, constant) : 0;
    }
    *value = *known;
    return *known || !name->initializer;
}

td_id onnx_output_value(const onnx_frame *frame, const onnx_port *output) {
    td_id value;
    if (find_value(frame, &output->name, &value) && !value) {
        td_error_set(&frame->reader->context->error, TD_INVALID_ARGUMENT, "the value \"%.*s\" is left out",
                     WIRE_SHOWN(output->name.text));
    }
    return value;
}

static bool names_equal(td_string a, td_string b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

// What the call gives for the function's attribute, or else the default, or else NULL.
static onnx_attribute *follow_reference(const onnx_call *call, td_string name) {
    for (size_t i = 0; call && i < call->use->settings.count; i++) {
        if (names_equal(call->use->settings.items[i].named->name, name)) {
            return call->use->settings.items[i].value;
        }
    }
    for (size_t i = 0; call && i < call->function->defaults.count; i++) {
        if (names_equal(call->function->defaults.items[i].name, name)) {
            return &call->function->defaults.items[i];
        }
    }
    return NULL;
}

static void settle_attributes(onnx_use *use) {
    for (size_t i = 0; i < use->node->attributes.count; i++) {
        onnx_attribute *named = &use->node->attributes.items[i];
        onnx_attribute *value =
            named->reference.size ? follow_reference(use->frame->call, named->reference) : named;
        if (value) {
            use->settings.items[use->settings.count++] = (onnx_setting){named, value};
        }
    }
}

static bool output_is_needed(const onnx_frame *frame, const onnx_node *node, size_t output) {
    size_t slot = node->outputs.items[output].slot;
    return slot != 0 && frame->is_needed[slot];
}

// Builds those of the body's outputs that the node's users need, and puts them into `outputs`.
static bool expand_within(const onnx_use *use, const onnx_frame *inner, td_id *outputs) {
    const onnx_node *node = use->node;
    const onnx_port *ports = inner->body->outputs.items;
    for (size_t i = 0; i < node->outputs.count; i++) {
        inner->is_needed[ports[i].name.slot] |= output_is_needed(use->frame, node, i);
    }
    bool is_built = onnx_descend(inner->reader) && expand_needed(inner);
    inner->reader->nesting--;
    for (size_t i = 0; is_built && i < node->outputs.count; i++) {
        if (output_is_needed(use->frame, node, i)) {
            outputs[i] = onnx_output_value(inner, &ports[i]);
            is_built = outputs[i] != 0;
        }
    }
    td_free(inner->reader->context, inner->values);
    return is_built;
}

static bool expand_call(const onnx_use *use) {
    const onnx_node *node = use->node;
    const onnx_body *function = node->function;
    onnx_frame inner = {use->frame->reader, use->frame->graph, function, .call = &(onnx_call){function, use}};
    if (node->inputs.count > function->inputs.count || node->outputs.count > function->outputs.count) {
        return td_invalid(
            inner.reader->context,
            "the function \"%.*s\" has %zu inputs and %zu outputs, but is called with %zu and %zu",
            WIRE_SHOWN(function->name), function->inputs.count, function->outputs.count, node->inputs.count,
            node->outputs.count);
    }
    if (!onnx_open_frame(&inner)) {
        return false;
    }
    for (size_t i = 0; i < node->inputs.count; i++) {
        inner.values[function->inputs.items[i].name.slot] = use->inputs[i];
    }
    inner.values[0] = 0;
    return expand_within(use, &inner, use->outputs);
}

static bool capture_values(const onnx_frame *outer, const onnx_frame *inner, td_branch *branch) {
    for (const onnx_capture *each = inner->body->captures; each; each = each->next) {
        td_id value;
        if (!find_value(outer, &each->outer, &value)) {
            return false;
        }
        td_id *captured = &inner->values[each->inner.slot];
        *captured = value ? td_graph_capture(outer->reader->context, outer->graph, branch, value) : 0;
        if (value && !*captured) {
            return false;
        }
    }
    return true;
}

// The branch's results are the node's outputs that are needed. `scratch` has room for them all.
static bool expand_branch(const onnx_use *use, const onnx_body *body, td_id *scratch, td_branch *branch) {
    const onnx_frame *outer = use->frame;
    td_context *context = outer->reader->context;
    branch->graph = td_graph_new(context, "branch", SIZE_MAX);
    onnx_frame inner = {outer->reader, branch->graph, body, .call = outer->call};
    bool is_built = branch->graph && onnx_open_frame(&inner) && capture_values(outer, &inner, branch) &&
                    expand_within(use, &inner, scratch);
    for (size_t i = 0; is_built && i < use->node->outputs.count; i++) {
        is_built = !output_is_needed(outer, use->node, i) ||
                   td_graph_add_result(context, branch->graph, &(td_result){.name = "y"}, scratch[i]);
    }
    return is_built && td_graph_plan(context, branch->graph, outer->reader->sources->is_shared);
}

static bool expand_if(const onnx_use *use) {
    const onnx_node *node = use->node;
    td_context *context = use->frame->reader->context;
    if (node->inputs.count != 1 || !use->inputs[0]) {
        return td_invalid(context, "If needs one input, its condition");
    }
    td_branch branches[2] = {{0}};
    if (!expand_branch(use, node->branches[0], use->outputs, &branches[0]) ||
        !expand_branch(use, node->branches[1], use->outputs, &branches[1])) {
        return false;
    }
    td_id next = td_graph_add_choice(context, use->frame->graph, use->inputs[0], branches, use->label);
    for (size_t i = 0; next && i < node->outputs.count; i++) {
        use->outputs[i] = output_is_needed(use->frame, node, i) ? next++ : 0;
    }
    return next != 0;
}

// The nodes within a function go by the name of the call, which is the one that the graph's author knows.
static bool label_use(onnx_use *use) {
    const onnx_node *node = use->node;
    if (use->frame->call) {
        use->label = use->frame->call->use->label;
        return true;
    }
    td_string name = node->name;
    for (size_t i = 0; name.size == 0; i++) {
        name = node->outputs.items[i].text; // A node is here only because an output with a name is needed.
    }
    use->label.name = td_copy_text(use->frame->reader->context, name.data, TD_MIN(name.size, LABEL_BYTES));
    return use->label.name != NULL;
}

static bool expand_use(onnx_use *use) {
    const onnx_node *node = use->node;
    for (size_t i = 0; i < node->inputs.count; i++) {
        if (!find_value(use->frame, &node->inputs.items[i], &use->inputs[i])) {
            return false;
        }
    }
    settle_attributes(use);
    return node->function ? expand_call(use) : node->branches[0] ? expand_if(use) : onnx_translate(use);
}

static bool expand_node(const onnx_frame *frame, const onnx_node *node) {
    td_context *context = frame->reader->context;
    onnx_use use = {.frame = frame, .node = node};
    use.inputs = td_allocate_zeroed(context, node->inputs.count + node->outputs.count, sizeof(td_id));
    if (!use.inputs || !label_use(&use)) {
        return false;
    }
    use.outputs = use.inputs + node->inputs.count;
    if (!expand_use(&use)) {
        // Only the outermost node is named, so that a deep fault is not pushed out of the message.
        td_blame_step(&context->error, frame->reader->nesting == 0 ? use.label : (td_label){0});
        return false;
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        frame->values[node->outputs.items[i].slot] = use.outputs[i];
    }
    frame->values[0] = 0;
    td_free(context, use.inputs);
    return true;
}

static bool node_is_needed(const onnx_frame *frame, const onnx_node *node) {
    for (size_t i = 0; i < node->outputs.count; i++) {
        if (output_is_needed(frame, node, i)) {
            return true;
        }
    }
    return false;
}

// A caller may need only some of a body's outputs, and so only some of its linked nodes.
static bool expand_needed(const onnx_frame *frame) {
    const onnx_body *body = frame->body;
    for (size_t at = body->order.count; at-- > 0;) {
        const onnx_node *node = body->order.items[at];
        if (!charge(frame->reader, 0, node->need_count + node->outputs.count + node->attributes.count)) {
            return false;
        }
        size_t needs = node_is_needed(frame, node) ? node->need_count : 0;
        for (size_t i = 0; i < needs; i++) {
            frame->is_needed[node->needs[i]->slot] = true;
        }
    }
    for (size_t at = 0; at < body->order.count; at++) {
        const onnx_node *node = body->order.items[at];
        if (node_is_needed(frame, node) &&
            !(td_keep_going(frame->reader->context) && expand_node(frame, node))) {
            return false;
        }
    }
    return true;
}

bool onnx_expand_all(const onnx_frame *frame) {
    for (size_t i = 0; i < frame->body->outputs.count; i++) {
        frame->is_needed[frame->body->outputs.items[i].name.slot] = true;
    }
    return expand_needed(frame);
}
