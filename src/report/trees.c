// Prints the call tree, and a function's callers and callees.
#include <string.h>

#include "core/macros.h"
#include "report/function_tree.h"
#include "report/report.h"

enum {
  USUAL_CALLER_DEPTH = 6,
  MOST_CALLER_DEPTH = 200,
  // A long run of frames with no branch and no time of their own shows only its ends.
  LONGEST_RUN = 50,
  LONGEST_BRIEF_RUN = 7,
  RUN_START = 2,
  RUN_END = 3,

  MOST_INDENTS = 40,
  BRIEF_LINES = 45
};

#define USUAL_LEAST_SHARE 0.01

// A line that is still to be printed, with the only children that follow it.
typedef struct branch {
  uint32_t node, depth, indents;
} branch;

typedef struct drawing {
  const st_report *report;
  const st_tree_node *nodes;
  uint64_t least_ns;
  size_t depth_limit;
  size_t longest_run;
  size_t lines;
  bool only_counts; // its lines
  bool has_self;
  ST_VECTOR(branch) pending;
  ST_VECTOR(bool) goes_on; // for each indent, whether a sibling follows
} drawing;

static bool shows(const drawing *tree, uint32_t node) {
  return node && tree->nodes[node].total_ns >= tree->least_ns;
}

// The child to print straight below the node, or 0.
static uint32_t only_child(const drawing *tree, uint32_t node) {
  uint32_t child = tree->nodes[node].first_child;
  return shows(tree, child) && !shows(tree, tree->nodes[child].next_sibling) ? child : 0;
}

static void print_indents(const drawing *tree, bool begins_branch) {
  static const char *const pieces[2][4] = {{"  ", "| ", "` ", "+ "}, {"  ", "│ ", "└ ", "├ "}};
  st_printer *printer = tree->report->printer;
  size_t count = tree->goes_on.count;
  size_t most = printer->width ? (printer->width - printer->column) / 4 : MOST_INDENTS;
  size_t first = count - ST_MIN(count, most);
  for (size_t i = first; i < count; i++)
    st_print(printer, ST_DIM,
             first && i == first ? "< "
                                 : pieces[printer->unicode][2 * (begins_branch && i + 1 == count) +
                                                            tree->goes_on.items[i]]);
}

static void print_node(drawing *tree, uint32_t index, bool begins_branch) {
  tree->lines++;
  if (tree->only_counts)
    return;
  const st_report *report = tree->report;
  const st_tree_node *node = &tree->nodes[index];
  st_report_time(report, node->total_ns, true);
  if (tree->has_self && node->self.ns)
    st_report_time(report, node->self.ns, false);
  else if (tree->has_self)
    st_report_blank_time(report);
  print_indents(tree, begins_branch);
  char remarks[128];
  (void)snprintf(remarks, sizeof remarks, "%s%s", node->recursive ? "  [recursive]" : "",
                 2 * node->self.ns >= node->total_ns ? st_report_remark(&node->self).text : "");
  st_report_function(report, node->function, strlen(remarks));
  st_print(report->printer, ST_DIM, remarks);
  st_print_newline(report->printer);
}

static void print_left_out(drawing *tree, size_t count) {
  tree->lines++;
  if (tree->only_counts)
    return;
  st_report_blank_time(tree->report);
  if (tree->has_self)
    st_report_blank_time(tree->report);
  print_indents(tree, false);
  st_printf(tree->report->printer, ST_DIM, "(%s frames)", st_count_text(count).text);
  st_print_newline(tree->report->printer);
}

// How many nodes from this one on have an only child and too little time of their own to show.
static size_t run_length(const drawing *tree, uint32_t node, size_t most) {
  size_t length = 0;
  for (; length < most && tree->nodes[node].self.ns < tree->least_ns && only_child(tree, node);
       length++)
    node = only_child(tree, node);
  return length;
}

// Prints down to the next fork, and moves `at` there.
static void print_chain(drawing *tree, branch *at) {
  for (bool first = true;; first = false) {
    size_t run = run_length(tree, at->node, tree->depth_limit - at->depth);
    size_t left_out = run > tree->longest_run ? run - RUN_START - RUN_END : 0;
    for (size_t i = 0; i < run; i++, at->depth++, first = false) {
      if (i < RUN_START || i >= RUN_START + left_out)
        print_node(tree, at->node, first);
      else if (i == RUN_START)
        print_left_out(tree, left_out);
      at->node = only_child(tree, at->node);
    }
    print_node(tree, at->node, first);
    if (at->depth == tree->depth_limit || !only_child(tree, at->node))
      return;
    at->node = only_child(tree, at->node);
    at->depth++;
  }
}

static bool print_below(drawing *tree, uint32_t top) {
  uint32_t first = tree->nodes[top].first_child;
  bool sound =
      !shows(tree, first) || ST_PUSH(&tree->pending, (branch){first, 1, !only_child(tree, top)});
  while (sound && tree->pending.count && !ferror(tree->report->printer->out)) {
    branch at = tree->pending.items[--tree->pending.count];
    uint32_t sibling = tree->nodes[at.node].next_sibling;
    tree->goes_on.count = at.indents ? at.indents - 1 : 0;
    if (!ST_RESERVE(&tree->pending, 2) ||
        (at.indents && !ST_PUSH(&tree->goes_on, shows(tree, sibling))))
      return false;
    if (shows(tree, sibling))
      tree->pending.items[tree->pending.count++] = (branch){sibling, at.depth, at.indents};
    print_chain(tree, &at);
    uint32_t child = tree->nodes[at.node].first_child;
    if (at.depth < tree->depth_limit && shows(tree, child))
      tree->pending.items[tree->pending.count++] = (branch){child, at.depth + 1, at.indents + 1};
  }
  return sound;
}

static bool draw(drawing *tree, double least_share, bool only_counts) {
  tree->least_ns = st_tree_least_ns(tree->nodes, least_share);
  tree->only_counts = only_counts;
  tree->lines = 0;
  return print_below(tree, 0);
}

// A tree that was not asked for must not push the functions off the screen.
static bool choose_least_share(drawing *tree, double *share) {
  static const double choices[] = {USUAL_LEAST_SHARE, 0.02, 0.03, 0.05, 0.10, 0.15, 0.20};
  *share = choices[0];
  for (size_t i = 1; i < ST_COUNT(choices) && tree->report->brief; *share = choices[i++]) {
    if (!draw(tree, *share, true))
      return false;
    if (tree->lines <= BRIEF_LINES)
      break;
  }
  return true;
}

static bool print_tree(const st_report *report, const st_function_tree *built, const char *title,
                       size_t depth_limit, bool has_self) {
  drawing tree = {.report = report,
                  .nodes = built->items,
                  .depth_limit = depth_limit,
                  .has_self = has_self,
                  .longest_run = report->row_limit == SIZE_MAX ? SIZE_MAX
                                 : report->brief               ? LONGEST_BRIEF_RUN
                                                               : LONGEST_RUN};
  double share = report->least_share;
  bool sound = share >= 0 || choose_least_share(&tree, &share);
  st_report_heading(report, "Total", has_self ? "Self" : NULL, title);
  if (share > 0)
    st_printf(report->printer, ST_DIM, "  down to %.3g%% (--min)", 100 * share);
  st_print_newline(report->printer);
  sound = sound && draw(&tree, share, false);
  ST_FREE(&tree.pending);
  ST_FREE(&tree.goes_on);
  return sound;
}

// `function` is at the top, and is no level of its own; STACKTICK_NO_INDEX gives the whole tree.
static bool print_callees(const st_report *report, uint32_t function, const char *title) {
  st_function_tree tree = {0};
  size_t depth =
      report->depth_limit ? report->depth_limit + (function != STACKTICK_NO_INDEX) : UINT32_MAX;
  double least_share = report->least_share >= 0 ? report->least_share : USUAL_LEAST_SHARE;
  bool sound = st_tree_of_callees(&tree, &report->tally, function, least_share) &&
               print_tree(report, &tree, title, depth, true);
  ST_FREE(&tree);
  return sound;
}

bool st_report_call_tree(const st_report *report) {
  return print_callees(report, STACKTICK_NO_INDEX, "Call tree");
}

bool st_report_callers(const st_report *report, uint32_t function) {
  st_function_tree tree = {0};
  size_t depth =
      report->depth_limit ? ST_MIN(report->depth_limit, MOST_CALLER_DEPTH) : USUAL_CALLER_DEPTH;
  bool sound = st_tree_of_callers(&tree, &report->tally, function, depth) &&
               print_tree(report, &tree, "Callers", depth + 1, false);
  ST_FREE(&tree);
  return sound;
}

bool st_report_callees(const st_report *report, uint32_t function) {
  return print_callees(report, function, "Callees");
}
