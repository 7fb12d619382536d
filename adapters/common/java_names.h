// Spells the JVM's names as a profile shows them. Inputs are the JVM's modified UTF-8, and a class
// is in its inner form, "java/util/Map$Entry". Signal-safe.
#pragma once

#include "common/text.h"

void st_java_add_text(st_text *text, const char *modified_utf8);

// Leaves off what differs from run to run: a hidden class's address and a lambda's serial number.
void st_java_add_class(st_text *text, const char *class_name);

// The path of a class's source below the root of its packages: "java/util/Map.java".
void st_java_add_source(st_text *text, const char *class_name, const char *source_file);
