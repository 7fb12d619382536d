// What src/view/page.c writes into the page. Times and weights are in nanoseconds, unless `unit` is
// set: then weights are thousandths of it.

export interface Func {
  name: string;
  module: string;
  file: number;
  line: number;
  category: number;
  /** Whether `stacktick diff` finds its change significant. */
  changed?: boolean;
}

export interface Location {
  func: number;
  file: number;
  line: number;
  /** Its tier and whether it is inlined, in words. */
  how: string;
}

export interface SourceFile {
  name: string;
  /** Only those of sampled functions, by number. */
  lines: Record<number, string>;
  /** What to say of the file after its name, such as "was not found". */
  problem: string;
}

export interface Thread {
  name: string;
  id: number;
  process: string;
  pid: number;
  /** In a comparison, whether it belongs to the first profile. */
  before: boolean;
}

export interface Data {
  title: string;
  summary: string;
  unit: string;
  comparison: boolean;
  /** 0 if there is no timeline. */
  duration: number;
  /** The weight of a typical sample; 0 if unknown. */
  interval: number;
  categories: string[];
  /** The categories that belong to samples, not to functions. */
  states: number[];
  functions: Func[];
  locations: Location[];
  files: SourceFile[];
  /** For each function, the lines of its own file that hold it; [0, 0] if they are unknown. */
  extents: [number, number][];
  threads: Thread[];
  /**
   * The columns of these two tables are outside the JSON, as packed.js reads them.
   * Stacks have `location` and `back`: how far before a stack its caller is, or 0 if it has none.
   * Samples have `stack`, `weight`, `thread`, `category` and `step`: the microseconds since the last.
   */
  stackCount: number;
  sampleCount: number;
}
