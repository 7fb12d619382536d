#include "export/children.h"

uint32_t st_child(st_children *children, uint32_t parent, uint32_t key, uint32_t added) {
  while (children->first.count <= parent)
    if (!ST_PUSH(&children->first, (st_first_child){.child = ST_ABSENT}))
      return ST_ABSENT;
  st_first_child *first = &children->first.items[parent];
  if (first->child == ST_ABSENT)
    *first = (st_first_child){key, added};
  return first->key == key ? first->child
                           : st_map_intern(&children->others, st_pair(parent, key), added);
}

void st_children_deinit(st_children *children) {
  ST_FREE(&children->first);
  st_map_deinit(&children->others);
}
