#include "jvmti/sites.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/java_names.h"

static int compare(const void *left, const void *right) {
  const jvmtiFrameInfo *a = &((const st_java_site *)left)->place,
                       *b = &((const st_java_site *)right)->place;
  if (a->method != b->method)
    return (uintptr_t)a->method < (uintptr_t)b->method ? -1 : 1;
  return (a->location > b->location) - (a->location < b->location);
}

static void find_lines(jvmtiEnv *jvmti, st_java_site *site) {
  jint count;
  jvmtiLineNumberEntry *lines;
  if ((*jvmti)->GetLineNumberTable(jvmti, site->place.method, &count, &lines))
    return;
  jlocation best = 0;
  for (const jvmtiLineNumberEntry *entry = lines; entry < lines + count; entry++) {
    if (!site->origin.line || (uint32_t)entry->line_number < site->origin.line)
      site->origin.line = entry->line_number;
    if (entry->start_location <= site->place.location && entry->start_location >= best) {
      best = entry->start_location;
      site->frame.line = entry->line_number;
    }
  }
  st_jvmti_free(jvmti, lines);
}

static st_java_site *make_site(const char *class_name, const char *method, const char *source) {
  enum { GROWTH = 2, SEPARATORS = 8 }; // a NUL's two bytes become U+FFFD's three
  size_t size =
      GROWTH * (3 * strlen(class_name) + 2 * strlen(method) + (source ? strlen(source) : 0)) +
      SEPARATORS;
  st_java_site *site = calloc(1, sizeof *site + size);
  if (!site)
    return NULL;
  st_text text = st_text_in(site->text, size);
  st_java_add_class(&text, class_name);
  site->frame.class_name = st_text_finish(&text);
  st_java_add_text(&text, method);
  site->frame.method = st_text_finish(&text);
  st_text_add(&text, site->frame.class_name);
  st_text_add(&text, ".");
  st_text_add(&text, site->frame.method);
  site->origin.name = st_text_finish(&text);
  if (source) {
    st_java_add_source(&text, class_name, source);
    site->frame.file = site->origin.file = text.data;
  }
  return site;
}

static st_java_site *name_site(jvmtiEnv *jvmti, JNIEnv *jni, jmethodID id) {
  jclass holder;
  if ((*jvmti)->GetMethodDeclaringClass(jvmti, id, &holder))
    return NULL;
  char *signature = NULL, *method = NULL, *source = NULL;
  st_java_site *site = NULL;
  if (!(*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL) && signature[0] == 'L' &&
      !(*jvmti)->GetMethodName(jvmti, id, &method, NULL, NULL)) {
    if ((*jvmti)->GetSourceFileName(jvmti, holder, &source))
      source = NULL;
    signature[strlen(signature) - 1] = 0; // "Ljava/util/Map;"
    site = make_site(signature + 1, method, source);
  }
  (*jni)->DeleteLocalRef(jni, holder); // a stack may have more new frames than a JVM has references
  st_jvmti_free(jvmti, signature);
  st_jvmti_free(jvmti, method);
  st_jvmti_free(jvmti, source);
  return site;
}

st_java_site *st_java_sites_get(st_java_sites *sites, jvmtiEnv *jvmti, JNIEnv *jni,
                                jvmtiFrameInfo place) {
  st_java_site **known = tfind(&(st_java_site){.place = place}, &sites->tree, compare);
  if (known)
    return *known;
  st_java_site *site = name_site(jvmti, jni, place.method);
  if (!site)
    return NULL;
  site->place = place;
  find_lines(jvmti, site);
  if (!tsearch(site, &sites->tree, compare)) {
    free(site);
    return NULL;
  }
  site->next = sites->first;
  sites->first = site;
  sites->count++;
  return site;
}

void st_java_sites_sweep(st_java_sites *sites) {
  for (st_java_site **link = &sites->first, *site; (site = *link);) {
    if (site->in_use) {
      site->in_use = false;
      link = &site->next;
      continue;
    }
    *link = site->next;
    tdelete(site, &sites->tree, compare);
    free(site);
    sites->count--;
  }
}
