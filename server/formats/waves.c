#include "server/formats/waves.h"

#include <string.h>

#define SLOT_SIZE ((size_t)128 << 10)
#define MAX_SLOTS 32
// The scratch buffer takes at most one part in this many of max_memory, or else one slot.
#define SCRATCH_SHARE 16
// Text that cannot be longer is printed straight into the reply.
#define DIRECT_SIZE ((size_t)16 << 10)

typedef struct {
    const printable *items;
    size_t first_item;
    size_t items_per_slot;
    char *scratch;
    size_t sizes[MAX_SLOTS];
    char *destinations[MAX_SLOTS];
} wave;

static void print_slot(void *argument, size_t begin, size_t end) {
    wave *printing = argument;
    size_t slot = begin / printing->items_per_slot;
    printing->sizes[slot] =
        printing->items->print(printing->scratch + slot * SLOT_SIZE, printing->items->source,
                               printing->first_item + begin, printing->first_item + end);
}

static void move_slots(void *argument, size_t begin, size_t end) {
    const wave *printing = argument;
    for (size_t slot = begin; slot < end; slot++) {
        memcpy(printing->destinations[slot], printing->scratch + slot * SLOT_SIZE, printing->sizes[slot]);
    }
}

static bool print_wave(td_context *context, wave *printing, size_t count, reply *out) {
    if (!td_parallel(context, count, printing->items_per_slot, print_slot, printing)) {
        return false;
    }
    size_t slots = td_piece_count(count, printing->items_per_slot);
    size_t size = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        size += printing->sizes[slot];
    }
    char *room = reply_reserve(context, out, size);
    if (!room) {
        return false;
    }
    for (size_t slot = 0; slot < slots; slot++) {
        printing->destinations[slot] = room;
        room += printing->sizes[slot];
    }
    return td_parallel(context, slots, 4, move_slots, printing) && reply_commit(context, out, size);
}

static bool print_in_waves(td_context *context, const printable *items, size_t max_memory, reply *out) {
    wave printing = {.items = items, .items_per_slot = (SLOT_SIZE - items->slack) / items->item_room};
    size_t affordable = TD_MAX(max_memory / SCRATCH_SHARE / SLOT_SIZE, 1);
    size_t slots =
        TD_MIN(TD_MIN(affordable, MAX_SLOTS), td_piece_count(items->count, printing.items_per_slot));
    printing.scratch = td_allocate(context, slots, SLOT_SIZE);
    if (!printing.scratch) {
        return false;
    }
    while (printing.first_item < items->count) {
        size_t count = TD_MIN(slots * printing.items_per_slot, items->count - printing.first_item);
        if (!print_wave(context, &printing, count, out)) {
            return false;
        }
        printing.first_item += count;
    }
    td_free(context, printing.scratch);
    return true;
}

bool waves_print(td_context *context, const printable *items, size_t max_memory, reply *out) {
    if (items->count > DIRECT_SIZE / items->item_room) {
        return print_in_waves(context, items, max_memory, out);
    }
    char *room = reply_reserve(context, out, items->count * items->item_room + items->slack);
    return room && reply_commit(context, out, items->print(room, items->source, 0, items->count));
}
