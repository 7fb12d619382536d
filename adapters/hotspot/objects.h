// Reads the few Java objects that a walk needs. A collector may be moving them, so each step
// checks the class of what it finds. All of these give 0 or false on any doubt.
#pragma once

#include "common/text.h"
#include "hotspot/jvm.h"

typedef enum st_java_field {
  ST_THREAD_NAME,
  ST_STRING_VALUE,
  ST_STRING_CODER,
  ST_CONTINUATION_TAIL,
  ST_CHUNK_PARENT,
  ST_CHUNK_SP,
  ST_CHUNK_BOTTOM
} st_java_field;

// The address of a field, if the object is of the class that has it.
uintptr_t st_object_field(const st_jvm_view *view, uintptr_t object, st_java_field field);

// Follows a field that refers to an object. Returns false on doubt, and gives 0 for null.
bool st_object_follow(const st_jvm_view *view, uintptr_t object, st_java_field field,
                      uintptr_t *referent);

// The object behind one of the VM's own handles.
uintptr_t st_object_of_handle(const st_jvm_view *view, uintptr_t handle);

// The address after an instance's last field.
uintptr_t st_object_end(const st_jvm_view *view, uintptr_t object);

bool st_object_add_string(const st_jvm_view *view, uintptr_t string, st_text *text);
