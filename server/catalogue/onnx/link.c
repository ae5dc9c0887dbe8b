// Where ONNX's names end. Each body is linked once, however often it is called, and from its outputs
// backwards, so nodes that nothing needs are never looked at and the file may list its nodes in any order.
#include "server/catalogue/onnx/reader.h"

#include <ctype.h>

typedef struct {
    onnx_reader *reader;
    onnx_body *body;
    // Only a branch may use the values of the body around it.
    bool is_branch;
    name_table definitions;
} linker;

// A node whose needs are being ordered.
typedef struct {
    onnx_node *node;
    size_t next_need;
} visit;

static bool link_body(onnx_reader *reader, onnx_body *body, bool is_branch);

bool onnx_is_default_domain(td_string domain) {
    return domain.size == 0 || wire_text_is(domain, "ai.onnx");
}

bool onnx_descend(onnx_reader *reader) {
    return ++reader->nesting <= ONNX_MAX_NESTING ||
           td_invalid(reader->context, "branches and functions are nested more than %d deep",
                      ONNX_MAX_NESTING);
}

static int64_t default_opset(onnx_opsets opsets, int64_t fallback) {
    for (size_t i = opsets.count; i-- > 0;) {
        if (onnx_is_default_domain(opsets.items[i].domain)) {
            return opsets.items[i].version;
        }
    }
    return fallback;
}

static onnx_name *definition_of(const linker *link, td_string text) {
    return name_table_find(&link->definitions, text.data, text.size);
}

static bool define(linker *link, onnx_name *name) {
    td_context *context = link->reader->context;
    if (name->text.size == 0) {
        return true;
    }
    if (definition_of(link, name->text)) {
        return wire_fail(&link->reader->source, name->text.data, "the value \"%.*s\" is defined twice",
                         WIRE_SHOWN(name->text));
    }
    name->slot = ++link->body->slot_count;
    return td_keep_going(context) &&
           name_table_add(context, &link->definitions, name->text.data, name->text.size, name);
}

// An initializer may share the name of an input, whose default it is then. Of two with one name the later
// counts, as in ONNX Runtime.
static bool define_initializer(linker *link, onnx_tensor *tensor) {
    if (tensor->values.count > 0) {
        tensor->name = tensor->values.items->name;
    }
    onnx_name *earlier = tensor->name.text.size ? definition_of(link, tensor->name.text) : NULL;
    (earlier ? earlier : &tensor->name)->initializer = tensor;
    return earlier ? td_keep_going(link->reader->context) : define(link, &tensor->name);
}

static bool define_all(linker *link) {
    onnx_body *body = link->body;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < body->inputs.count; i++) {
        is_sound = define(link, &body->inputs.items[i].name);
    }
    for (size_t i = 0; is_sound && i < body->initializers.count; i++) {
        is_sound = define_initializer(link, &body->initializers.items[i]);
    }
    for (size_t at = 0; is_sound && at < body->nodes.count; at++) {
        onnx_node *node = &body->nodes.items[at];
        for (size_t i = 0; is_sound && i < node->outputs.count; i++) {
            node->outputs.items[i].producer = node;
            is_sound = define(link, &node->outputs.items[i]);
        }
    }
    return is_sound;
}

static const onnx_name *capture(linker *link, td_string text) {
    onnx_capture *added = td_allocate(link->reader->context, 1, sizeof *added);
    if (!added) {
        return NULL;
    }
    *added = (onnx_capture){.inner.text = text, .outer.text = text, .next = link->body->captures};
    link->body->captures = added;
    link->body->capture_count++;
    return define(link, &added->inner) ? &added->inner : NULL;
}

static bool resolve(linker *link, onnx_name *use) {
    if (use->text.size == 0) {
        return true;
    }
    const onnx_name *found = definition_of(link, use->text);
    if (!found && !link->is_branch) {
        return wire_fail(&link->reader->source, use->text.data, "nothing defines the value \"%.*s\"",
                         WIRE_SHOWN(use->text));
    }
    found = found ? found : capture(link, use->text);
    if (!found) {
        return false;
    }
    *use = (onnx_name){use->text, found->slot, found->producer, found->initializer};
    return td_keep_going(link->reader->context) &&
           (!use->initializer || onnx_survey_tensor(link->reader, use->initializer));
}

static bool link_attributes(const onnx_reader *reader, onnx_attributes attributes) {
    td_context *context = reader->context;
    if (attributes.count > ONNX_MAX_ATTRIBUTES) {
        return td_invalid(context, "a node or function has more than %d attributes", ONNX_MAX_ATTRIBUTES);
    }
    for (size_t i = 0; i < attributes.count; i++) {
        td_string name = attributes.items[i].name;
        if (name.size == 0) {
            return wire_fail(&reader->source, attributes.items[i].bytes.data, "an attribute has no name");
        }
        char *key = td_copy_text(context, name.data, name.size);
        if (!key) {
            return false;
        }
        for (char *letter = key; *letter; letter++) {
            *letter = (char)tolower((unsigned char)*letter);
        }
        attributes.items[i].key = key;
    }
    return true;
}

// The three parts that identify a function, with a zero after each.
static td_string function_key(td_context *context, td_string domain, td_string name, td_string overload) {
    const td_string parts[] = {onnx_is_default_domain(domain) ? (td_string){0} : domain, name, overload};
    char *key = td_allocate_zeroed(context, parts[0].size + name.size + overload.size + TD_COUNT(parts), 1);
    size_t size = 0;
    for (size_t i = 0; key && i < TD_COUNT(parts); size += parts[i++].size + 1) {
        if (parts[i].size > 0) {
            memcpy(key + size, parts[i].data, parts[i].size);
        }
    }
    return (td_string){key, size};
}

static bool link_nested(onnx_reader *reader, onnx_body *body, bool is_branch) {
    bool is_linked = onnx_descend(reader) && link_body(reader, body, is_branch);
    reader->nesting--;
    return is_linked;
}

static bool link_function(onnx_reader *reader, onnx_body *function) {
    if (function->progress == ONNX_OPEN) {
        return td_invalid(reader->context, "the function \"%.*s\" calls itself", WIRE_SHOWN(function->name));
    }
    if (function->progress == ONNX_LINKED) {
        return true;
    }
    for (size_t i = 0; i < function->inputs.count; i++) {
        function->inputs.items[i].name.text = function->inputs.items[i].bytes;
    }
    for (size_t i = 0; i < function->outputs.count; i++) {
        function->outputs.items[i].name.text = function->outputs.items[i].bytes;
    }
    function->opset = default_opset(function->opsets, reader->model.graph.opset);
    return link_attributes(reader, function->defaults) && link_nested(reader, function, false);
}

// Leaves the node as it is where the file has no such function.
static bool link_call(onnx_reader *reader, onnx_node *node) {
    td_string key = function_key(reader->context, node->domain, node->type, node->overload);
    if (!key.data) {
        return false;
    }
    node->function = name_table_find(&reader->functions, key.data, key.size);
    td_free(reader->context, (void *)key.data);
    return !node->function || link_function(reader, node->function);
}

static bool link_branch(const linker *link, onnx_node *node, const char *name, onnx_body **branch) {
    for (size_t i = 0; i < node->attributes.count; i++) {
        const onnx_attribute *attribute = &node->attributes.items[i];
        if (wire_text_is(attribute->name, name) && attribute->graphs.count == 1) {
            *branch = attribute->graphs.items;
        }
    }
    if (!*branch || (*branch)->inputs.count > 0 || (*branch)->outputs.count != node->outputs.count) {
        return wire_fail(&link->reader->source, node->bytes.data,
                         "If needs a graph as its %s, with no inputs and %zu outputs", name,
                         node->outputs.count);
    }
    (*branch)->opset = link->body->opset;
    return link_nested(link->reader, *branch, true);
}

static bool link_meaning(const linker *link, onnx_node *node) {
    bool is_standard = onnx_is_default_domain(node->domain);
    if (is_standard && wire_text_is(node->type, "If")) {
        return link_branch(link, node, "then_branch", &node->branches[0]) &&
               link_branch(link, node, "else_branch", &node->branches[1]);
    }
    node->row = is_standard ? onnx_find_operator(node->type) : NULL;
    return node->row || link_call(link->reader, node);
}

static bool add_need(linker *link, onnx_node *node, onnx_name *name) {
    node->needs[node->need_count++] = name;
    return resolve(link, name);
}

static bool open_node(linker *link, onnx_node *node) {
    onnx_reader *reader = link->reader;
    node->progress = ONNX_OPEN;
    if (!link_attributes(reader, node->attributes) || !link_meaning(link, node) ||
        !onnx_survey_node(reader, node, link->body->opset)) {
        return false;
    }
    size_t captures =
        node->branches[0] ? node->branches[0]->capture_count + node->branches[1]->capture_count : 0;
    node->needs = td_allocate(reader->context, node->inputs.count + captures, sizeof(onnx_name *));
    bool is_sound = node->needs != NULL;
    for (size_t i = 0; is_sound && i < node->inputs.count; i++) {
        is_sound = add_need(link, node, &node->inputs.items[i]);
    }
    for (size_t side = 0; captures > 0 && side < TD_COUNT(node->branches); side++) {
        for (onnx_capture *each = node->branches[side]->captures; is_sound && each; each = each->next) {
            is_sound = add_need(link, node, &each->outer);
        }
    }
    return is_sound;
}

// A chain of nodes can be as long as the file, so the search keeps a stack of its own.
static bool order_nodes_for(linker *link, const onnx_name *wanted, visit *stack) {
    for (size_t height = 0; wanted || height > 0;) {
        onnx_node *producer = wanted ? wanted->producer : NULL;
        if (producer && producer->progress == ONNX_OPEN) {
            return wire_fail(&link->reader->source, wanted->text.data, "the value \"%.*s\" depends on itself",
                             WIRE_SHOWN(wanted->text));
        }
        if (producer && producer->progress == ONNX_UNSEEN) {
            stack[height++] = (visit){producer, 0};
            if (!open_node(link, producer)) {
                return false;
            }
        }
        visit *top = height > 0 ? &stack[height - 1] : NULL;
        wanted = top && top->next_need < top->node->need_count ? top->node->needs[top->next_need++] : NULL;
        if (top && !wanted) {
            top->node->progress = ONNX_LINKED;
            link->body->order.items[link->body->order.count++] = top->node;
            height--;
        }
    }
    return true;
}

static bool link_body(onnx_reader *reader, onnx_body *body, bool is_branch) {
    td_context *context = reader->context;
    linker link = {reader, body, is_branch, {0}};
    body->progress = ONNX_OPEN;
    body->order.items = td_allocate(context, body->nodes.count, sizeof(onnx_node *));
    visit *stack = body->order.items ? td_allocate(context, body->nodes.count, sizeof *stack) : NULL;
    if (!stack || !define_all(&link)) {
        return false;
    }
    for (size_t i = 0; i < body->outputs.count; i++) {
        onnx_port *output = &body->outputs.items[i];
        if (!resolve(&link, &output->name) || !order_nodes_for(&link, &output->name, stack) ||
            !onnx_survey_type(reader, &output->type)) {
            return false;
        }
    }
    body->progress = ONNX_LINKED;
    td_free(context, stack);
    td_free(context, link.definitions.entries);
    return true;
}

static bool list_function(onnx_reader *reader, onnx_body *function) {
    td_string key = function_key(reader->context, function->domain, function->name, function->overload);
    if (key.data && name_table_find(&reader->functions, key.data, key.size)) {
        return wire_fail(&reader->source, function->bytes.data, "the function \"%.*s\" is defined twice",
                         WIRE_SHOWN(function->name));
    }
    return key.data && td_keep_going(reader->context) &&
           name_table_add(reader->context, &reader->functions, key.data, key.size, function);
}

bool onnx_link(onnx_reader *reader) {
    onnx_model *model = &reader->model;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < model->functions.count; i++) {
        is_sound = list_function(reader, &model->functions.items[i]);
    }
    for (size_t i = 0; is_sound && i < model->graph.inputs.count; i++) {
        is_sound = onnx_survey_type(reader, &model->graph.inputs.items[i].type);
    }
    model->graph.opset = default_opset(model->opsets, 0);
    return is_sound && link_body(reader, &model->graph, false);
}
