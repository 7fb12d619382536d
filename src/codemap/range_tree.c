#include "codemap/range_tree.h"

#include <search.h>
#include <stddef.h>

static int compare(const void *left, const void *right) {
  const st_span *a = left, *b = right;
  return a->end <= b->start ? -1 : b->end <= a->start;
}

void *st_range_tree_find(const st_range_tree *tree, st_span span) {
  void **node = tree->root ? tfind(&span, &tree->root, compare) : NULL;
  return node ? *node : NULL;
}

void *st_range_tree_take(st_range_tree *tree, st_span span) {
  void *item = st_range_tree_find(tree, span);
  if (item)
    tdelete(item, &tree->root, compare);
  return item;
}

bool st_range_tree_insert(st_range_tree *tree, void *item) {
  return tsearch(item, &tree->root, compare);
}

typedef struct visitor {
  void (*visit)(void *context, void *item);
  void *context;
} visitor;

static void visit_node(const void *node, VISIT which, void *closure) {
  const visitor *each = closure;
  if (which == postorder || which == leaf)
    each->visit(each->context, *(void *const *)node);
}

void st_range_tree_each(const st_range_tree *tree, void (*visit)(void *context, void *item),
                        void *context) {
  twalk_r(tree->root, visit_node, &(visitor){visit, context});
}

void st_range_tree_clear(st_range_tree *tree, void (*release)(void *item)) {
  tdestroy(tree->root, release);
  tree->root = NULL;
}
