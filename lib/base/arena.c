#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/buf.h"

enum {
    BLOCK_SIZE = 16 * 1024
};

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char data[];
};

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->failed = false;
}

/* A large request gets a block of its own, behind the one that is being filled. */
static struct arena_block *add_block(struct arena *arena, size_t size)
{
    const bool large = size > BLOCK_SIZE / 4;
    const size_t room = large ? size : BLOCK_SIZE;
    struct arena_block *block = malloc(sizeof *block + room);
    if (!block)
        return NULL;
    struct arena_block **link = large && arena->blocks ? &arena->blocks->next : &arena->blocks;
    block->next = *link;
    block->used = 0;
    block->size = room;
    *link = block;
    return block;
}

char *arena_reserve(struct arena *arena, size_t size)
{
    struct arena_block *block = NULL;
    if (size < SIZE_MAX / 4) {
        size = (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
        block = arena->blocks;
        if (!block || size > block->size - block->used)
            block = add_block(arena, size);
    }
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->used += size;
    return block->data + block->used - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    char *memory = arena_reserve(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

const char *arena_copy(struct arena *arena, struct span text)
{
    char *copy = arena_reserve(arena, text.size + 1);
    if (!copy)
        return "";
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    const char *copy = arena_copy(arena, buf_span(&text));
    arena->failed |= text.failed;
    buf_free(&text);
    return copy;
}

bool arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return true;
    const size_t larger = count ? count * 2 : 4;
    void *moved = arena_reserve(arena, larger * item_size);
    if (!moved)
        return false;
    if (count) {
        const void *old = NULL;
        memcpy(&old, items, sizeof old);
        memcpy(moved, old, count * item_size);
    }
    memcpy(items, &moved, sizeof moved);
    *capacity = larger;
    return true;
}
